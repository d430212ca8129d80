// Raises numbers to powers modulo another, by repeated squaring with 64-bit products.
// launch: --global 128 --local 64 --arg buf:u32:128 --arg buf:u32:128:random=2..1000000000
// launch: --arg buf:u32:128:random=1..1000000 --arg u32=1000000007
kernel void modular_power(global uint *powers, global const uint *bases, global const uint *exponents,
                          uint modulus) {
    size_t i = get_global_id(0);
    ulong base = bases[i];
    ulong power = 1;
    for (uint exponent = exponents[i]; exponent != 0; exponent >>= 1) {
        if (exponent & 1)
            power = power * base % modulus;
        base = base * base % modulus;
    }
    powers[i] = power;
}
