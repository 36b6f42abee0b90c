; It may lead into either buffer.
; run: declare-disjoint
; arguments: global global
; launch: disjoint
define void @ferrocl.kernel(ptr %a, ptr %b) {
  %found = load ptr, ptr %a
  store i32 1, ptr %found
  ret void
}
