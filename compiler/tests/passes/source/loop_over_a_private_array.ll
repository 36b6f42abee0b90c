; Unrolled, the array becomes registers.
; run: simplify hoist unroll number-values lift clean-up
; arguments: global
define void @ferrocl.kernel(ptr %out) {
start:
  %array = alloca [3 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %start ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %out, i64 %i
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %array, i64 %i
  store i32 %x, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  %last_at = getelementptr inbounds i32, ptr %array, i64 2
  %last = load i32, ptr %last_at
  store i32 %last, ptr %out
  ret void
}
