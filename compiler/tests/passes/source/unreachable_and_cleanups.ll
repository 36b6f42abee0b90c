; The default of a switch by which Clang leaves a scope stays as it is.
; run: end-work-items
define void @k(i1 %fails) !dbg !2 {
  %way = alloca i32
  store i32 0, ptr %way
  br i1 %fails, label %failed, label %leave
failed:
  unreachable, !dbg !DILocation(line: 3, scope: !2)
leave:
  %chosen = load i32, ptr %way
  switch i32 %chosen, label %no_way [ i32 0, label %end ]
no_way:
  unreachable
end:
  ret void
}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1)
!1 = !DIFile(filename: "k.cl", directory: ".")
!2 = distinct !DISubprogram(name: "k", spFlags: DISPFlagDefinition, unit: !0)
