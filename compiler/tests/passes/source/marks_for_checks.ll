; A scalar starts as an unwritten value, an array as unwritten memory, and a barrier shows its flags.
; run: mark-for-checks
; arguments: global
; launch: unzeroed
declare spir_func void @_Z7barrierj(i32)
define spir_kernel void @k(ptr addrspace(1) %out) {
  %scalar = alloca i32
  %array = alloca [4 x float]
  call spir_func void @_Z7barrierj(i32 1)
  ret void
}
