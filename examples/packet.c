/* The source of packet.ll, a struct whose LLVM type hides its layout. It was made by:
   clang-22 --target=x86_64-linux-gnu -g -fdebug-compilation-dir=. -S -emit-llvm packet.c */

struct packet {
    unsigned version : 4;
    unsigned is_urgent : 1;
    union {
        unsigned ipv4;
        unsigned char mac[6];
    };
    _Alignas(32) char payload[24];
};

struct packet packet;
