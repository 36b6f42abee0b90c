; Unrolled, the two loops would be 62,500 copies.
; run: unroll lift clean-up
; arguments: global
define void @ferrocl.kernel(ptr %out) {
start:
  %array = alloca [250 x i32]
  br label %outer
outer:
  %i = phi i64 [ 0, %start ], [ %next_i, %after ]
  %to = getelementptr inbounds i32, ptr %array, i64 %i
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %next_j, %inner ]
  %from = getelementptr inbounds i32, ptr %array, i64 %j
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  store volatile i32 %x, ptr %out
  %next_j = add nsw i64 %j, 1
  %more_j = icmp slt i64 %next_j, 250
  br i1 %more_j, label %inner, label %after
after:
  %next_i = add nsw i64 %i, 1
  %more_i = icmp slt i64 %next_i, 250
  br i1 %more_i, label %outer, label %end
end:
  ret void
}
