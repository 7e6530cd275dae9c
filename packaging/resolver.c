// Linked into the static Linux binaries.
//
// Even a static glibc loads the modules that /etc/nsswitch.conf names, such as mdns or myhostname. They belong to the
// machine's own glibc, and with another version they can crash the program. So use only the two that are built in.
#include <nss.h>

__attribute__((constructor)) static void use_only_built_in_lookups(void) {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
}
