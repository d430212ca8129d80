; A function without a prologue would need its own stack discipline.
; run: check-module gfx900
; check: error: test.ll
; sameln: naked

define void @bare() naked {
  ret void
}
