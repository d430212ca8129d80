; run: link-own-library gfx900
; check: define internal ptr addrspace(1) @_Z17get_default_queuev(

declare ptr addrspace(1) @_Z17get_default_queuev()

define ptr addrspace(1) @queue() {
  %queue = call ptr addrspace(1) @_Z17get_default_queuev()
  ret ptr addrspace(1) %queue
}
