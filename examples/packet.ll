; ModuleID = 'packet.c'
source_filename = "packet.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.packet = type { i8, %union.anon, [20 x i8], [24 x i8], [8 x i8] }
%union.anon = type { i32, [4 x i8] }

@packet = dso_local global %struct.packet zeroinitializer, align 32, !dbg !0

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!24, !25, !26, !27, !28, !29, !30}
!llvm.ident = !{!31}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "packet", scope: !2, file: !3, line: 14, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "packet.c", directory: ".", checksumkind: CSK_MD5, checksum: "6c67402422dee00e6f29224f084fea48")
!4 = !{!0}
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "packet", file: !3, line: 4, size: 512, elements: !6)
!6 = !{!7, !9, !10, !19}
!7 = !DIDerivedType(tag: DW_TAG_member, name: "version", scope: !5, file: !3, line: 5, baseType: !8, size: 4, flags: DIFlagBitField, extraData: i64 0)
!8 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "is_urgent", scope: !5, file: !3, line: 6, baseType: !8, size: 1, offset: 4, flags: DIFlagBitField, extraData: i64 0)
!10 = !DIDerivedType(tag: DW_TAG_member, scope: !5, file: !3, line: 7, baseType: !11, size: 64, offset: 32)
!11 = distinct !DICompositeType(tag: DW_TAG_union_type, scope: !5, file: !3, line: 7, size: 64, elements: !12)
!12 = !{!13, !14}
!13 = !DIDerivedType(tag: DW_TAG_member, name: "ipv4", scope: !11, file: !3, line: 8, baseType: !8, size: 32)
!14 = !DIDerivedType(tag: DW_TAG_member, name: "mac", scope: !11, file: !3, line: 9, baseType: !15, size: 48)
!15 = !DICompositeType(tag: DW_TAG_array_type, baseType: !16, size: 48, elements: !17)
!16 = !DIBasicType(name: "unsigned char", size: 8, encoding: DW_ATE_unsigned_char)
!17 = !{!18}
!18 = !DISubrange(count: 6)
!19 = !DIDerivedType(tag: DW_TAG_member, name: "payload", scope: !5, file: !3, line: 11, baseType: !20, size: 192, align: 256, offset: 256)
!20 = !DICompositeType(tag: DW_TAG_array_type, baseType: !21, size: 192, elements: !22)
!21 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!22 = !{!23}
!23 = !DISubrange(count: 24)
!24 = !{i32 7, !"Dwarf Version", i32 5}
!25 = !{i32 2, !"Debug Info Version", i32 3}
!26 = !{i32 1, !"wchar_size", i32 4}
!27 = !{i32 8, !"PIC Level", i32 2}
!28 = !{i32 7, !"PIE Level", i32 2}
!29 = !{i32 7, !"uwtable", i32 2}
!30 = !{i32 7, !"frame-pointer", i32 2}
!31 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
