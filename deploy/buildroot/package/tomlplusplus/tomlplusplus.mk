################################################################################
#
# tomlplusplus
#
################################################################################

# Release 3.4.0.
TOMLPLUSPLUS_VERSION = 30172438cee64926dc41fdd9c11fb3ba5b2ba9de
TOMLPLUSPLUS_SITE = https://github.com/marzer/tomlplusplus.git
TOMLPLUSPLUS_SITE_METHOD = git
TOMLPLUSPLUS_LICENSE = MIT
TOMLPLUSPLUS_LICENSE_FILES = LICENSE
TOMLPLUSPLUS_INSTALL_STAGING = YES
TOMLPLUSPLUS_INSTALL_TARGET = NO

$(eval $(cmake-package))
