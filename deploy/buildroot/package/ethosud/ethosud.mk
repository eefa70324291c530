################################################################################
#
# ethosud
#
################################################################################

# The checkout that holds this tree.
ETHOSUD_SITE = $(BR2_EXTERNAL_ETHOSUD_PATH)/../..
ETHOSUD_SITE_METHOD = local
ETHOSUD_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude '/build*'
ETHOSUD_LICENSE = Apache-2.0
ETHOSUD_LICENSE_FILES = LICENSE
ETHOSUD_INSTALL_STAGING = YES
ETHOSUD_SUPPORTS_IN_SOURCE_BUILD = NO

ETHOSUD_DEPENDENCIES = \
	cli11 \
	flatbuffers \
	fmt \
	grpc \
	host-flatbuffers \
	host-grpc \
	host-pkgconf \
	host-protobuf \
	openssl \
	spdlog \
	tomlplusplus

# Buildroot has no prometheus-cpp, and builds gRPC without reflection.
ETHOSUD_CONF_OPTS = \
	-DCMAKE_SKIP_INSTALL_RPATH=ON \
	-DETHOSU_BUILD_TESTS=OFF \
	-DETHOSU_METRICS=OFF \
	-DETHOSU_REFLECTION=OFF

ifeq ($(BR2_PACKAGE_ETHOSUD_CLI),y)
ETHOSUD_CONF_OPTS += -DETHOSU_BUILD_CLI=ON
ETHOSUD_DEPENDENCIES += json-for-modern-cpp
else
ETHOSUD_CONF_OPTS += -DETHOSU_BUILD_CLI=OFF
endif

ifeq ($(BR2_PACKAGE_LIBZIP),y)
ETHOSUD_CONF_OPTS += -DETHOSU_CLI_ARCHIVES=ON
ETHOSUD_DEPENDENCIES += libzip
else
ETHOSUD_CONF_OPTS += -DETHOSU_CLI_ARCHIVES=OFF
endif

ifeq ($(BR2_PACKAGE_GDK_PIXBUF),y)
ETHOSUD_CONF_OPTS += -DETHOSU_CLI_PICTURES=ON
ETHOSUD_DEPENDENCIES += gdk-pixbuf
else
ETHOSUD_CONF_OPTS += -DETHOSU_CLI_PICTURES=OFF
endif

ifeq ($(BR2_PACKAGE_LIBSAMPLERATE)$(BR2_PACKAGE_LIBSNDFILE),yy)
ETHOSUD_CONF_OPTS += -DETHOSU_CLI_SOUND=ON
ETHOSUD_DEPENDENCIES += libsamplerate libsndfile
else
ETHOSUD_CONF_OPTS += -DETHOSU_CLI_SOUND=OFF
endif

ifeq ($(BR2_PACKAGE_ETHOSUD_DELEGATE),y)
ETHOSUD_CONF_OPTS += -DETHOSU_DELEGATE=ON
else
ETHOSUD_CONF_OPTS += -DETHOSU_DELEGATE=OFF
endif

ifeq ($(BR2_PACKAGE_ETHOSUD_OPENCL),y)
ETHOSUD_CONF_OPTS += -DETHOSU_OPENCL=ON
ETHOSUD_DEPENDENCIES += opencl-headers
else
ETHOSUD_CONF_OPTS += -DETHOSU_OPENCL=OFF
endif

ifeq ($(BR2_PACKAGE_SYSTEMD),y)
ETHOSUD_CONF_OPTS += -DETHOSU_SYSTEMD=ON
ETHOSUD_DEPENDENCIES += systemd
else
ETHOSUD_CONF_OPTS += -DETHOSU_SYSTEMD=OFF
endif

ifeq ($(BR2_PACKAGE_ETHOSUD_TOSA),y)
ETHOSUD_CONF_OPTS += -DETHOSU_TOSA=ON
else
ETHOSUD_CONF_OPTS += -DETHOSU_TOSA=OFF
endif

define ETHOSUD_USERS
	ethosud -1 ethosud -1 * - - - Ethos-U inference daemon
	- - ethosu -1 * - - - -
endef

$(eval $(cmake-package))
