; The index and the counter keep `nsw`; the hash does not. After lifting, only what decides an address
; or a branch in its own block has it.
; run: wrap-signed
; run: lift clean-up
; arguments: global 4
define void @ferrocl.kernel(ptr %out, i32 %n) {
start:
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %index = mul nsw i32 %i, %n
  %at = getelementptr inbounds i32, ptr %out, i32 %index
  %hash = mul nsw i32 %i, 1103515245
  %shifted = lshr i32 %hash, %n
  store i32 %shifted, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  ret void
}
