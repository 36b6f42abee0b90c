; Beside a fence, `restrict` goes.
; run: wrap-entry settle
; arguments: global
define void @k(ptr noalias %at) {
  %x = load float, ptr %at
  %y = call fast float @llvm.fmuladd.f32(float %x, float %x, float 1.0)
  fence acq_rel
  store float %y, ptr %at
  ret void
}
