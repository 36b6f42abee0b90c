; run: zero-private
declare void @llvm.lifetime.start.p0(ptr)

define i32 @k(i64 %i) {
  %padded = alloca { i8, i32 }
  %array = alloca [4 x i32], i32 3
  call void @llvm.lifetime.start.p0(ptr %array)
  %place = getelementptr i32, ptr %array, i64 %i
  %value = load i32, ptr %place
  ret i32 %value
}
