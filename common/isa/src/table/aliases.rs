//! The other names that LLVM's assembler takes for an operation.

use super::Opcode::{self, *};
use crate::info::Encoding;
use crate::{Format, InstructionSet};

const ALIASES: [(&str, Opcode); 28] = [
    ("v_accvgpr_read", v_accvgpr_read_b32),
    ("v_accvgpr_write", v_accvgpr_write_b32),
    ("v_add3_nc_u32", v_add3_u32),
    ("v_xor_add_u32", v_xad_u32),
    ("v_fma_mix_f32_f16", v_fma_mix_f32),
    ("v_dot4_i32_i8", v_dot4_i32_iu8),
    ("v_dot8_i32_i4", v_dot8_i32_iu4),
    ("s_add_u64", s_add_nc_u64),
    ("s_sub_u64", s_sub_nc_u64),
    ("ds_bvh_stack_rtn_b32", ds_bvh_stack_push4_pop1_rtn_b32),
    ("flat_atomic_csub_u32", flat_atomic_csub),
    ("ds_subrev_u32", ds_rsub_u32),
    ("ds_subrev_u64", ds_rsub_u64),
    ("ds_subrev_rtn_u32", ds_rsub_rtn_u32),
    ("ds_subrev_rtn_u64", ds_rsub_rtn_u64),
    ("v_cmp_tru_i32", v_cmp_t_i32),
    ("v_cmp_tru_u32", v_cmp_t_u32),
    ("v_cmp_tru_i64", v_cmp_t_i64),
    ("v_cmp_tru_u64", v_cmp_t_u64),
    ("v_cmpx_tru_i32", v_cmpx_t_i32),
    ("v_cmpx_tru_u32", v_cmpx_t_u32),
    ("v_cmpx_tru_i64", v_cmpx_t_i64),
    ("v_cmpx_tru_u64", v_cmpx_t_u64),
    ("bvh_intersect_ray", image_bvh_intersect_ray),
    ("bvh64_intersect_ray", image_bvh64_intersect_ray),
    ("bvh8_intersect_ray", image_bvh8_intersect_ray),
    ("bvh_dual_intersect_ray", image_bvh_dual_intersect_ray),
    ("v_interp_p2_new_f32", v_interp_p2_f32),
];

/// Those of the operations that `set` has, with `own` as their encodings there.
pub(super) fn aliases(set: InstructionSet, own: &[(Opcode, &Encoding)]) -> Vec<(String, Opcode)> {
    let listed = ALIASES
        .iter()
        .filter(|(_, opcode)| opcode.info().encoding(set).is_some());
    let mut aliases: Vec<_> = listed
        .map(|&(name, opcode)| (name.to_owned(), opcode))
        .collect();
    for &(opcode, encoding) in own {
        let older = match set {
            InstructionSet::Gfx12 => Some(InstructionSet::Gfx1150),
            _ if set.is_from_cdna3() => Some(InstructionSet::Gfx90a),
            _ => None,
        };
        let older_name = older.and_then(|older| opcode.info().encoding(older)?.name);
        aliases.extend(older_name.map(|name| (name.to_owned(), opcode)));
        if encoding.format == Format::Mfma && set.is_from_cdna3() {
            aliases.push((old_matrix_spelling(opcode.name()), opcode));
        }
    }
    aliases
}

/// `v_mfma_f32_32x32x4_2b_f16` was `v_mfma_f32_32x32x4f16`.
fn old_matrix_spelling(name: &str) -> String {
    let words: Vec<&str> = name.split('_').collect();
    let (start, rest) = words.split_at(4);
    let types = rest
        .iter()
        .filter(|word| !word.starts_with(|first: char| first.is_ascii_digit()));
    types.fold(start.join("_"), |name, word| name + word)
}
