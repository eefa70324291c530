SUMMARY = "TOML parser for C++, as headers"
DESCRIPTION = "ethosud reads its configuration with this. Scarthgap's meta-oe does not have it."
HOMEPAGE = "https://github.com/marzer/tomlplusplus"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=90960f22c10049c117d56ed2ee5ee167"

SRC_URI = "git://github.com/marzer/tomlplusplus.git;protocol=https;branch=master;destsuffix=${BP}"
SRCREV = "30172438cee64926dc41fdd9c11fb3ba5b2ba9de"

inherit cmake

FILES:${PN}-dev += "${datadir}"
ALLOW_EMPTY:${PN} = "1"
