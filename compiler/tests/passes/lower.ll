; The callee is inlined, and the vector becomes its elements.
; run: lower gfx900
; check: b32 = Add %
; nextln: b32 = Add %
; not: Call

define internal <2 x i32> @twice(<2 x i32> %x) {
  %sum = add <2 x i32> %x, %x
  ret <2 x i32> %sum
}

define <2 x i32> @f(<2 x i32> %x) {
  %result = call <2 x i32> @twice(<2 x i32> %x)
  ret <2 x i32> %result
}
