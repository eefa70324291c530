ethosu_program(lasting-client SOURCES lasting_client.cpp USES ethosu::client)
