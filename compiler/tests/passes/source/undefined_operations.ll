; run: define-operations clear-variables
define i32 @k(i32 %x, i32 %y, float %f) {
  %unset = alloca i32
  %array = alloca [4 x i32]
  %quotient = sdiv i32 %x, %y
  %safe = udiv i32 %quotient, 7
  %integer = fptosi float %f to i32
  %sum = add i32 %safe, %integer
  ret i32 %sum
}
