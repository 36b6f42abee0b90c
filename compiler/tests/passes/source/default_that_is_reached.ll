; This is not one of Clang's switches, though it looks like one.
; run: end-work-items
define void @k(ptr addrspace(1) %out, i1 %bad) {
  %state = alloca i32
  store i32 0, ptr %state
  br i1 %bad, label %fail, label %test
fail:
  store i32 7, ptr %state
  br label %test
test:
  %now = load i32, ptr %state
  switch i32 %now, label %end [ i32 0, label %good ]
good:
  store i32 1, ptr addrspace(1) %out
  ret void
end:
  unreachable
}
