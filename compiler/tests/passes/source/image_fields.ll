; run: wrap-entry copy-image-descriptors settle inline simplify lift clean-up read-arguments
; arguments: image global
define void @k(ptr addrspace(1) %image, ptr addrspace(1) %out) {
  store i32 0, ptr addrspace(1) %out
  %width_at = getelementptr i8, ptr addrspace(1) %image, i64 24
  %width = load i32, ptr addrspace(1) %width_at
  %second = getelementptr i8, ptr addrspace(1) %out, i64 4
  store i32 %width, ptr addrspace(1) %second
  ret void
}
