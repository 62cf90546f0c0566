%0 = type <{ i1, half, bfloat, float, x86_fp80, fp128, ppc_fp128, x86_amx }>
%List = type { i32, double, %List* }
%declared = type opaque
%marked = type opaque
%"odd \22name\FF" = type { %0, [18446744073709551615 x <4 x ptr addrspace(3)>], <vscale x 2 x i7>, <{}>, token (metadata, ...)*, target("t", void, label, 4294967295) }
