; The atomic may tell of what another work-item wrote.
; run: declare-disjoint
; arguments: global global
; launch: disjoint
define void @ferrocl.kernel(ptr %a, ptr %b) {
  %ticket = atomicrmw add ptr %a, i32 1 monotonic
  store i32 %ticket, ptr %b
  ret void
}
