; The default of a switch by which Clang leaves a scope stays as it is.
; run: end-work-items
define void @k(i1 %fails) {
  %way = alloca i32
  store i32 0, ptr %way
  br i1 %fails, label %failed, label %leave
failed:
  unreachable
leave:
  %chosen = load i32, ptr %way
  switch i32 %chosen, label %no_way [ i32 0, label %end ]
no_way:
  unreachable
end:
  ret void
}
