SUMMARY = "Shares an Arm Ethos-U NPU between programs"
DESCRIPTION = "A daemon that runs TFLite models for other programs, on the NPU or the CPU, \
               with priorities and quotas. It comes with ethosu-cli and a C++ library."
SECTION = "base"
LICENSE = "Apache-2.0"
LIC_FILES_CHKSUM = "file://LICENSE;md5=3b83ef96387f14655fc854ddc3c6bd57"

DEPENDS = "\
    cli11 \
    flatbuffers \
    flatbuffers-native \
    fmt \
    grpc \
    grpc-native \
    openssl \
    protobuf \
    protobuf-native \
    spdlog \
    tomlplusplus \
"

PV = "0.1.0+git"

# The commit that is checked out. To pin another, set these two in a bbappend.
SRC_URI = "git://${ETHOSUD_CHECKOUT};protocol=file;usehead=1;nobranch=1;destsuffix=${BP}"
SRCREV = "${AUTOREV}"

inherit cmake pkgconfig systemd useradd

PACKAGECONFIG ??= "cli reflection ${@bb.utils.filter('DISTRO_FEATURES', 'systemd', d)}"
PACKAGECONFIG[archives] = "-DETHOSU_CLI_ARCHIVES=ON,-DETHOSU_CLI_ARCHIVES=OFF,libzip"
PACKAGECONFIG[cli] = "-DETHOSU_BUILD_CLI=ON,-DETHOSU_BUILD_CLI=OFF,nlohmann-json"
PACKAGECONFIG[delegate] = "-DETHOSU_DELEGATE=ON,-DETHOSU_DELEGATE=OFF"
# meta-oe has no prometheus-cpp, so this needs a recipe from another layer.
PACKAGECONFIG[metrics] = "-DETHOSU_METRICS=ON,-DETHOSU_METRICS=OFF,prometheus-cpp"
PACKAGECONFIG[opencl] = "-DETHOSU_OPENCL=ON,-DETHOSU_OPENCL=OFF,opencl-headers"
PACKAGECONFIG[pictures] = "-DETHOSU_CLI_PICTURES=ON,-DETHOSU_CLI_PICTURES=OFF,gdk-pixbuf"
PACKAGECONFIG[reflection] = "-DETHOSU_REFLECTION=ON,-DETHOSU_REFLECTION=OFF"
PACKAGECONFIG[sound] = "-DETHOSU_CLI_SOUND=ON,-DETHOSU_CLI_SOUND=OFF,libsamplerate0 libsndfile1"
PACKAGECONFIG[systemd] = "-DETHOSU_SYSTEMD=ON,-DETHOSU_SYSTEMD=OFF,systemd"
PACKAGECONFIG[tosa] = "-DETHOSU_TOSA=ON,-DETHOSU_TOSA=OFF"

EXTRA_OECMAKE = "\
    -DCMAKE_SKIP_INSTALL_RPATH=ON \
    -DETHOSU_BUILD_TESTS=OFF \
    -DETHOSU_SYSTEMD_LIBDIR=${nonarch_base_libdir} \
"

USERADD_PACKAGES = "${PN}"
USERADD_PARAM:${PN} = "--system --no-create-home --home-dir / --shell /sbin/nologin --user-group ethosud"
GROUPADD_PARAM:${PN} = "--system ethosu"

SYSTEMD_SERVICE:${PN} = "${@bb.utils.contains('PACKAGECONFIG', 'systemd', 'ethosud.service ethosud.socket ethosud-recover.path', '', d)}"

# The delegate has no version in its name, and is no link for developers.
FILES_SOLIBSDEV = "${libdir}/libethosu-client.so"

PACKAGES =+ "${PN}-cli ${PN}-client ${PN}-completion ${PN}-delegate"
FILES:${PN} += "${datadir}/ethosu/systemd ${nonarch_libdir}/sysusers.d ${nonarch_libdir}/tmpfiles.d ${systemd_system_unitdir}"
FILES:${PN}-cli += "${bindir}/ethosu-cli"
FILES:${PN}-client += "${libdir}/libethosu-client.so.*"
FILES:${PN}-completion += "${datadir}/bash-completion ${datadir}/fish ${datadir}/zsh"
FILES:${PN}-delegate += "${libdir}/libethosu_*.so"
FILES:${PN}-dev += "${datadir}/ethosu/proto"
CONFFILES:${PN} += "${sysconfdir}/ethosu/ethosud.toml"
