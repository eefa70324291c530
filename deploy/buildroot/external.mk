include $(sort $(wildcard $(BR2_EXTERNAL_ETHOSUD_PATH)/package/*/*.mk))
