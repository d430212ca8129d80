// Forces in double precision from each atom's list of neighbours, within a cutoff.
// launch: --global 128 --local 64 --arg buf:f64:384 --arg buf:f64:384:random=0..6
// launch: --arg buf:i32:4096:random=0..128 --arg i32=32 --arg f64=16
kernel void lennard_jones(global double *forces, global const double *positions,
                          global const int *neighbours, int count, double cutoff_squared) {
    int atom = get_global_id(0);
    double3 self = vload3(atom, positions);
    double3 force = 0;
    for (int i = 0; i < count; i++) {
        double3 offset = self - vload3(neighbours[i * get_global_size(0) + atom], positions);
        double squared = offset.x * offset.x + offset.y * offset.y + offset.z * offset.z;
        if (squared == 0 || squared >= cutoff_squared)
            continue;
        double inverse = 1 / squared;
        double sixth = inverse * inverse * inverse;
        force += offset * (inverse * sixth * (48 * sixth - 24));
    }
    vstore3(force, atom, forces);
}
