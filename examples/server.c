/* The source of server.ll, which `make demo` reads. It was made by:
   clang-22 --target=x86_64-linux-gnu -g -fdebug-compilation-dir=. -S -emit-llvm server.c */

struct address {
    unsigned short port;
    unsigned char octets[4];
};

struct connection {
    char is_open;
    struct connection *next;
    short retries;
    double last_seen;
    struct address peer;
    int descriptor;
};

struct server {
    char is_listening;
    struct connection listener;
    int count;
    char buffer[65536];
    struct connection *clients;
};

struct server server;

int open_connections(void) {
    int count = 0;
    for (struct connection *it = server.clients; it; it = it->next)
        count += it->is_open;
    return count;
}
