// Every work-item reaches the barrier, so EXEC must be restored before it although nothing follows.
kernel void k(global int *o) {
  if (get_local_id(0) < 3) o[get_local_id(0)] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
}
