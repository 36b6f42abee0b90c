; Each access is through a parameter.
; run: declare-disjoint
; arguments: global global
; launch: disjoint
define void @ferrocl.kernel(ptr %a, ptr %b) {
  %flag = load i1, ptr %a
  %either = select i1 %flag, ptr %a, ptr %b
  %at = getelementptr i32, ptr %either, i64 1
  store i32 1, ptr %at
  ret void
}
