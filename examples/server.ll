; ModuleID = 'server.c'
source_filename = "server.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.server = type { i8, %struct.connection, i32, [65536 x i8], ptr }
%struct.connection = type { i8, ptr, i16, double, %struct.address, i32 }
%struct.address = type { i16, [4 x i8] }

@server = dso_local global %struct.server zeroinitializer, align 8, !dbg !0

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @open_connections() #0 !dbg !45 {
  %1 = alloca i32, align 4
  %2 = alloca ptr, align 8
    #dbg_declare(ptr %1, !49, !DIExpression(), !50)
  store i32 0, ptr %1, align 4, !dbg !50
    #dbg_declare(ptr %2, !51, !DIExpression(), !53)
  %3 = load ptr, ptr getelementptr inbounds nuw (%struct.server, ptr @server, i32 0, i32 4), align 8, !dbg !54
  store ptr %3, ptr %2, align 8, !dbg !53
  br label %4, !dbg !55

4:                                                ; preds = %14, %0
  %5 = load ptr, ptr %2, align 8, !dbg !56
  %6 = icmp ne ptr %5, null, !dbg !58
  br i1 %6, label %7, label %18, !dbg !58

7:                                                ; preds = %4
  %8 = load ptr, ptr %2, align 8, !dbg !59
  %9 = getelementptr inbounds nuw %struct.connection, ptr %8, i32 0, i32 0, !dbg !60
  %10 = load i8, ptr %9, align 8, !dbg !60
  %11 = sext i8 %10 to i32, !dbg !59
  %12 = load i32, ptr %1, align 4, !dbg !61
  %13 = add nsw i32 %12, %11, !dbg !61
  store i32 %13, ptr %1, align 4, !dbg !61
  br label %14, !dbg !62

14:                                               ; preds = %7
  %15 = load ptr, ptr %2, align 8, !dbg !63
  %16 = getelementptr inbounds nuw %struct.connection, ptr %15, i32 0, i32 1, !dbg !64
  %17 = load ptr, ptr %16, align 8, !dbg !64
  store ptr %17, ptr %2, align 8, !dbg !65
  br label %4, !dbg !66, !llvm.loop !67

18:                                               ; preds = %4
  %19 = load i32, ptr %1, align 4, !dbg !70
  ret i32 %19, !dbg !71
}

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!37, !38, !39, !40, !41, !42, !43}
!llvm.ident = !{!44}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "server", scope: !2, file: !3, line: 26, type: !5, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "Debian clang version 22.1.8 (1~deb12u1)", isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !4, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "server.c", directory: ".", checksumkind: CSK_MD5, checksum: "0d0ac6dab4eeb6a3c6f591013173e97e")
!4 = !{!0}
!5 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "server", file: !3, line: 18, size: 524864, elements: !6)
!6 = !{!7, !9, !31, !32, !36}
!7 = !DIDerivedType(tag: DW_TAG_member, name: "is_listening", scope: !5, file: !3, line: 19, baseType: !8, size: 8)
!8 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "listener", scope: !5, file: !3, line: 20, baseType: !10, size: 384, offset: 64)
!10 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "connection", file: !3, line: 9, size: 384, elements: !11)
!11 = !{!12, !13, !15, !17, !19, !29}
!12 = !DIDerivedType(tag: DW_TAG_member, name: "is_open", scope: !10, file: !3, line: 10, baseType: !8, size: 8)
!13 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !10, file: !3, line: 11, baseType: !14, size: 64, offset: 64)
!14 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !10, size: 64)
!15 = !DIDerivedType(tag: DW_TAG_member, name: "retries", scope: !10, file: !3, line: 12, baseType: !16, size: 16, offset: 128)
!16 = !DIBasicType(name: "short", size: 16, encoding: DW_ATE_signed)
!17 = !DIDerivedType(tag: DW_TAG_member, name: "last_seen", scope: !10, file: !3, line: 13, baseType: !18, size: 64, offset: 192)
!18 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!19 = !DIDerivedType(tag: DW_TAG_member, name: "peer", scope: !10, file: !3, line: 14, baseType: !20, size: 48, offset: 256)
!20 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "address", file: !3, line: 4, size: 48, elements: !21)
!21 = !{!22, !24}
!22 = !DIDerivedType(tag: DW_TAG_member, name: "port", scope: !20, file: !3, line: 5, baseType: !23, size: 16)
!23 = !DIBasicType(name: "unsigned short", size: 16, encoding: DW_ATE_unsigned)
!24 = !DIDerivedType(tag: DW_TAG_member, name: "octets", scope: !20, file: !3, line: 6, baseType: !25, size: 32, offset: 16)
!25 = !DICompositeType(tag: DW_TAG_array_type, baseType: !26, size: 32, elements: !27)
!26 = !DIBasicType(name: "unsigned char", size: 8, encoding: DW_ATE_unsigned_char)
!27 = !{!28}
!28 = !DISubrange(count: 4)
!29 = !DIDerivedType(tag: DW_TAG_member, name: "descriptor", scope: !10, file: !3, line: 15, baseType: !30, size: 32, offset: 320)
!30 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!31 = !DIDerivedType(tag: DW_TAG_member, name: "count", scope: !5, file: !3, line: 21, baseType: !30, size: 32, offset: 448)
!32 = !DIDerivedType(tag: DW_TAG_member, name: "buffer", scope: !5, file: !3, line: 22, baseType: !33, size: 524288, offset: 480)
!33 = !DICompositeType(tag: DW_TAG_array_type, baseType: !8, size: 524288, elements: !34)
!34 = !{!35}
!35 = !DISubrange(count: 65536)
!36 = !DIDerivedType(tag: DW_TAG_member, name: "clients", scope: !5, file: !3, line: 23, baseType: !14, size: 64, offset: 524800)
!37 = !{i32 7, !"Dwarf Version", i32 5}
!38 = !{i32 2, !"Debug Info Version", i32 3}
!39 = !{i32 1, !"wchar_size", i32 4}
!40 = !{i32 8, !"PIC Level", i32 2}
!41 = !{i32 7, !"PIE Level", i32 2}
!42 = !{i32 7, !"uwtable", i32 2}
!43 = !{i32 7, !"frame-pointer", i32 2}
!44 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!45 = distinct !DISubprogram(name: "open_connections", scope: !3, file: !3, line: 28, type: !46, scopeLine: 28, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2, retainedNodes: !48)
!46 = !DISubroutineType(types: !47)
!47 = !{!30}
!48 = !{}
!49 = !DILocalVariable(name: "count", scope: !45, file: !3, line: 29, type: !30)
!50 = !DILocation(line: 29, column: 9, scope: !45)
!51 = !DILocalVariable(name: "it", scope: !52, file: !3, line: 30, type: !14)
!52 = distinct !DILexicalBlock(scope: !45, file: !3, line: 30, column: 5)
!53 = !DILocation(line: 30, column: 29, scope: !52)
!54 = !DILocation(line: 30, column: 41, scope: !52)
!55 = !DILocation(line: 30, column: 10, scope: !52)
!56 = !DILocation(line: 30, column: 50, scope: !57)
!57 = distinct !DILexicalBlock(scope: !52, file: !3, line: 30, column: 5)
!58 = !DILocation(line: 30, column: 5, scope: !52)
!59 = !DILocation(line: 31, column: 18, scope: !57)
!60 = !DILocation(line: 31, column: 22, scope: !57)
!61 = !DILocation(line: 31, column: 15, scope: !57)
!62 = !DILocation(line: 31, column: 9, scope: !57)
!63 = !DILocation(line: 30, column: 59, scope: !57)
!64 = !DILocation(line: 30, column: 63, scope: !57)
!65 = !DILocation(line: 30, column: 57, scope: !57)
!66 = !DILocation(line: 30, column: 5, scope: !57)
!67 = distinct !{!67, !58, !68, !69}
!68 = !DILocation(line: 31, column: 22, scope: !52)
!69 = !{!"llvm.loop.mustprogress"}
!70 = !DILocation(line: 32, column: 12, scope: !45)
!71 = !DILocation(line: 32, column: 5, scope: !45)
