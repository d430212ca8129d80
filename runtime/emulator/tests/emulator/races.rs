//! The check for races, beside a model that remembers every access to every byte.

use crate::rig::{DATA, PROCESSOR, Rig};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use wavekit_emulator::{AccessKind, Checks, Emulator, Finding, Mistake, Place};
use wavekit_testkit::Random;

const GROUPS: u32 = 3;
const GROUP_SIZE: u32 = 128;
const SIZES: [(u32, &str, &str); 6] = [
    (1, "ubyte", "byte"),
    (2, "ushort", "short"),
    (4, "dword", "dword"),
    (8, "dwordx2", "dwordx2"),
    (12, "dwordx3", "dwordx3"),
    (16, "dwordx4", "dwordx4"),
];

/// The work-items below `items` access `start + ((id ^ flip) >> shift) * stride`.
#[derive(Clone, Copy, Debug)]
struct Step {
    is_store: bool,
    size: usize,
    start: u32,
    flip: u32,
    shift: u32,
    stride: u32,
    items: u32,
    is_after_barrier: bool,
}

/// Who has accessed a byte.
#[derive(Clone, Copy)]
struct Visitor {
    id: u32,
    step: usize,
    epoch: usize,
}

impl Step {
    fn random(random: &mut Random) -> Step {
        let mut pick = |choices: &[u32]| choices[random.below(choices.len())];
        let size = pick(&[0, 1, 2, 2, 2, 3, 4, 5]) as usize;
        let bytes = SIZES[size].0;
        let is_store = pick(&[0, 1]) == 1;
        Step {
            is_store,
            size,
            start: pick(&[0, 0, 4096, 20_000]) + pick(&[0, 0, 0, 1, 4, 256, 1536]),
            flip: pick(&[0, 0, 0, 1, 21, 64]),
            shift: if is_store { 0 } else { pick(&[0, 0, 1, 4, 9]) },
            stride: pick(&[bytes, bytes, 16, 2 * bytes]),
            items: pick(&[1, 40, 64, 100, 130, 384]),
            is_after_barrier: pick(&[0, 0, 1]) == 1,
        }
    }

    fn bytes(&self, id: u32) -> std::ops::Range<u32> {
        let start = self.start + ((id ^ self.flip) >> self.shift) * self.stride;
        start..start + SIZES[self.size].0
    }

    /// It has the work-item's number in v3, stores its wave's in every byte, and uses what it loads.
    fn text(&self) -> String {
        let Step {
            start,
            flip,
            shift,
            stride,
            items,
            ..
        } = self;
        let (bytes, load, store) = SIZES[self.size];
        let last = bytes.div_ceil(4) - 1;
        let access = if self.is_store {
            format!("global_store_{store} v1, v[4:{}], s[4:5]", 4 + last)
        } else {
            let uses = (8..=8 + last).map(|row| format!("ds_write_b32 v12, v{row}\n"));
            format!(
                "global_load_{load} v[8:{}], v1, s[4:5]\ns_waitcnt 0\n{}",
                8 + last,
                String::from_iter(uses)
            )
        };
        let barrier = if self.is_after_barrier {
            "s_barrier"
        } else {
            ""
        };
        format!(
            "{barrier}\nv_xor_b32 v1, {flip}, v3\nv_lshrrev_b32 v1, {shift}, v1\nv_mul_u32_u24 v1, {stride}, v1
            v_add_u32 v1, {start}, v1\nv_cmpx_gt_u32 vcc, {items}, v3\n{access}\ns_mov_b64 exec, -1\n"
        )
    }
}

fn visitors(steps: &[Step]) -> BTreeMap<u32, Vec<Visitor>> {
    let mut bytes = BTreeMap::<_, Vec<_>>::new();
    let mut epoch = 0;
    for (index, step) in steps.iter().enumerate() {
        epoch += if step.is_after_barrier { 1 } else { 0 };
        for id in 0..step.items {
            for byte in step.bytes(id) {
                bytes.entry(byte).or_default().push(Visitor {
                    id,
                    step: index,
                    epoch,
                });
            }
        }
    }
    bytes
}

fn race(steps: &[Step], one: Visitor, other: Visitor) -> bool {
    let is_ordered = one.id / 64 == other.id / 64
        || one.id / GROUP_SIZE == other.id / GROUP_SIZE && one.epoch != other.epoch;
    !is_ordered && (steps[one.step].is_store || steps[other.step].is_store)
}

#[test]
fn random_accesses_race_just_where_the_model_says() {
    let mut random = Random(7);
    let mut racy = 0;
    const CASES: usize = 300;
    for _ in 0..CASES {
        let steps = [(); 3].map(|()| Step::random(&mut random));
        let text = format!(
            "v_lshlrev_b32 v12, 2, v0\ns_lshl_b32 s20, s8, 7\nv_add_u32 v3, s20, v0\nv_lshrrev_b32 v4, 6, v3\ns_mov_b32 s20, 0x01010101
            v_mul_lo_u32 v4, v4, s20\nv_mov_b32 v5, v4\nv_mov_b32 v6, v4\nv_mov_b32 v7, v4\n{}",
            String::from_iter(steps.iter().map(Step::text))
        );
        let mut rig = Rig::new(&text).grid([GROUPS * GROUP_SIZE, 1, 1], [GROUP_SIZE as u16, 1, 1]);
        rig.options.checks = Checks::RACE;
        let outcome = rig.run_on(Emulator::new(PROCESSOR).unwrap()).unwrap();

        let bytes = visitors(&steps);
        let pairs = |byte: u32| {
            bytes[&byte]
                .iter()
                .flat_map(|&one| bytes[&byte].iter().map(move |&other| (one, other)))
                .collect::<Vec<_>>()
        };
        let is_stored =
            |visitors: &[Visitor]| visitors.iter().any(|visitor| steps[visitor.step].is_store);
        let has_race = bytes
            .iter()
            .filter(|(_, visitors)| is_stored(visitors))
            .any(|(&byte, _)| {
                pairs(byte)
                    .into_iter()
                    .any(|(one, other)| race(&steps, one, other))
            });
        assert_eq!(!outcome.findings.is_empty(), has_race, "{steps:#?}");
        racy += if has_race { 1 } else { 0 };
        for finding in &outcome.findings {
            let Some(Place::Device(address)) = finding.place else {
                panic!("{finding:?}")
            };
            let ids = [&finding.site, &finding.earlier.as_ref().unwrap().site]
                .map(|site| site.work_group[0] * GROUP_SIZE + site.work_item[0]);
            let is_named = |&(one, other): &(Visitor, Visitor)| {
                [one.id, other.id] == ids && race(&steps, one, other)
            };
            assert!(
                pairs((address - DATA) as u32).iter().any(is_named),
                "{finding:#?}\n{steps:#?}"
            );
        }
        let footprint = outcome.footprint.unwrap();
        for (access, is_store) in [(AccessKind::Read, false), (AccessKind::Write, true)] {
            let found = footprint
                .extents(access)
                .into_iter()
                .flat_map(|extent| extent.addresses);
            let expected = bytes.iter().filter(|(_, visitors)| {
                visitors
                    .iter()
                    .any(|visitor| steps[visitor.step].is_store == is_store)
            });
            assert!(
                found.eq(expected.map(|(&byte, _)| DATA + u64::from(byte))),
                "{steps:#?}"
            );
        }
    }
    assert!(
        (CASES / 5..CASES / 5 * 4).contains(&racy),
        "{racy} cases race"
    );
}

/// Whether each race among the lanes of one wave loses updates. v1 has 4 times `id % 4`.
fn lane_races(text: &str) -> Vec<bool> {
    let findings = Rig::new(&format!(
        "v_and_b32 v1, 3, v0\nv_lshlrev_b32 v1, 2, v1\n{text}"
    ))
    .found(Checks::RACE);
    let loses_updates = |finding: &Finding| match finding.mistake {
        Mistake::LaneRace { loses_updates, .. } => loses_updates,
        ref other => panic!("{other:?}"),
    };
    findings.iter().map(loses_updates).collect()
}

#[test]
fn lanes_race_if_they_store_different_values_or_lose_updates() {
    assert_eq!(lane_races("ds_write_b32 v1, v0"), [false]);
    assert_eq!(lane_races("ds_write_b32 v1, v1"), [true; 0]);
    // Only the low byte is stored.
    assert_eq!(
        lane_races("v_lshlrev_b32 v2, 8, v0\nds_write_b8 v1, v2"),
        [true; 0]
    );
    // Each lane's second word is the next one's first.
    let pair = "v_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, v0\nv_add_u32 v3, STEP, v0\nglobal_store_dwordx2 v1, v[2:3], s[4:5]";
    assert_eq!(lane_races(&pair.replace("STEP", "2")), [false]);
    assert_eq!(lane_races(&pair.replace("STEP", "1")), [true; 0]);

    let load = "global_load_dword v2, v1, s[4:5]\ns_waitcnt 0";
    let store = "global_store_dword v1, v3, s[4:5]";
    let coherent = |value: &str| {
        format!("global_load_dword v2, v1, s[4:5] glc\ns_waitcnt 0\n{value}\n{store} glc")
    };
    assert_eq!(lane_races(&coherent("v_add_u32 v3, 1, v2")), [true]);
    assert_eq!(lane_races(&coherent("v_mov_b32 v3, v0")), [true; 0]);
    assert_eq!(
        lane_races(&format!("{load}\nv_add_u32 v3, 0, v2\n{store}")),
        [true; 0]
    );
    assert_eq!(
        lane_races(&format!("{load}\nv_add_u32 v3, 1, v2\n{store}")),
        [true]
    );
    assert_eq!(
        lane_races(&format!("{load}\nv_mov_b32 v3, 1\n{store}")),
        [true; 0]
    );
    assert_eq!(
        lane_races(&format!(
            "{load}\nv_add_u32 v3, 1, v2\ns_mov_b64 exec, 15\n{store}"
        )),
        [true; 0]
    );
}

#[test]
fn warp_synchronous_code_is_silent() {
    let step = |by: u32| {
        format!(
            "ds_read_b32 v3, v1 offset:{by}\ns_waitcnt 0\nv_add_u32 v2, v2, v3\nds_write_b32 v1, v2\n"
        )
    };
    let reduction = format!(
        "v_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, v0\nds_write_b32 v1, v2\n{}",
        [128, 64, 32].map(step).concat()
    );
    assert_eq!(lane_races(&reduction), [true; 0]);
    let election = "again: ds_write_b32 v1, v0\nds_read_b32 v2, v1\ns_waitcnt 0\nv_cmpx_ne_u32 vcc, v2, v0\ns_cbranch_execnz again";
    assert_eq!(lane_races(election), [true; 0]);
}

#[test]
fn a_plain_store_races_with_atomics_in_any_order() {
    let races = |seed, writer: u32, between: &str, atomic: &str| {
        let text = format!(
            "v_mov_b32 v1, 0\nv_mov_b32 v2, 1\nv_cmpx_eq_u32 vcc, {writer}, v0\nds_write_b32 v1, v1\ns_mov_b64 exec, -1
            s_waitcnt 0\n{between}\n{atomic}"
        );
        let mut rig = Rig::new(&text).grid([256, 1, 1], [256, 1, 1]);
        rig.options.seed = seed;
        !rig.found(Checks::RACE).is_empty()
    };
    let by_swaps = "v_mov_b32 v3, 0\nds_read_b32 v3, v3\nagain: s_waitcnt 0\nv_add_f32 v4, 1.0, v3\nds_cmpst_rtn_b32 v4, v1, v3, v4
        s_waitcnt 0\nv_cmpx_ne_u32 vcc, v3, v4\nv_mov_b32 v3, v4\ns_cbranch_execnz again";
    for seed in std::iter::once(None).chain((0..8).map(Some)) {
        for writer in [0, 100, 255] {
            for atomic in ["ds_add_u32 v1, v2", "ds_add_rtn_u32 v3, v1, v2", by_swaps] {
                assert!(
                    races(seed, writer, "", atomic),
                    "{seed:?} {writer} {atomic}"
                );
                assert!(
                    !races(seed, writer, "s_barrier", atomic),
                    "{seed:?} {writer} {atomic}"
                );
            }
            // Adding 0 is a load.
            assert!(!races(seed, writer, "", "ds_add_rtn_u32 v3, v1, v1"));
        }
    }
}

#[test]
fn the_last_wave_to_arrive_hears_the_others_through_its_own_atomic() {
    let text = "v_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, 0\nv_mov_b32 v3, 1\nds_write_b32 v2, v2\ns_barrier
        ds_write_b32 v1, v0 offset:4\ns_waitcnt 0\nds_add_u32 v2, v3
        poll: ds_read_b32 v4, v2\ns_waitcnt 0\nv_cmp_gt_u32 vcc, ARRIVED, v4\ns_cbranch_vccnz poll
        v_xor_b32 v1, 256, v1\nds_read_b32 v5, v1 offset:4\ns_waitcnt 0\nglobal_store_dword v1, v5, s[4:5]";
    let races = |arrived: &str| {
        Rig::new(&text.replace("ARRIVED", arrived))
            .grid([128, 1, 1], [128, 1, 1])
            .found(Checks::RACE)
            .len()
    };
    assert_eq!(races("128"), 0);
    assert_eq!(races("64"), 1);
}

#[test]
fn an_old_access_is_remembered_after_many_others() {
    // Group 0 stores once, and then often elsewhere. Group 1 reads the first place.
    let text = "v_lshlrev_b32 v1, 2, v0\ns_cmp_eq_u32 s8, 1\ns_cbranch_scc1 read
        global_store_dword v1, v0, s[4:5] offset:256\nglobal_store_dword v1, v0, s[4:5]\ns_mov_b32 s20, 150000
        again: global_store_dword v1, v0, s[4:5] offset:256\ns_sub_u32 s20, s20, 1\ns_cbranch_scc0 again\ns_endpgm
        read: global_load_dword v2, v1, s[4:5]";
    let mut rig = Rig::new(text).grid([8, 1, 1], [4, 1, 1]);
    rig.options.checks = Checks::RACE;
    let outcome = rig.try_run().unwrap();
    let [finding] = &outcome.findings[..] else {
        panic!("{:#?}", outcome.findings)
    };
    let earlier = &finding.earlier.as_ref().unwrap().site;
    assert!(
        finding.count == 4 && !earlier.instruction.contains("offset"),
        "{finding:#?}"
    );
    assert!(outcome.footprint.unwrap().host_bytes() < 2 << 20);
}

#[test]
fn following_accesses_changes_nothing_whatever_is_accessed() {
    const ACCESSES: [&str; 20] = [
        "global_load_dwordx3 v[4:6], v1, s[4:5]",
        "global_load_sshort v4, v1, s[4:5] glc",
        "global_load_short_d16_hi v5, v1, s[4:5]",
        "global_store_byte v1, v4, s[4:5]",
        "global_store_dword v1, v5, s[4:5] glc",
        "global_store_dwordx3 v1, v[4:6], s[4:5]",
        "global_store_dwordx4 v1, v[4:7], s[4:5]",
        "global_atomic_add_x2 v[4:5], v2, v[6:7], s[4:5] glc",
        "global_atomic_swap v2, v4, s[4:5]",
        "ds_write2_b32 v1, v4, v5 offset0:9 offset1:2",
        "ds_write2_b64 v1, v[4:5], v[6:7] offset1:3",
        "ds_write_b16 v1, v6",
        "ds_read2_b32 v[4:5], v1",
        "ds_read_b128 v[4:7], v1",
        "ds_add_rtn_u32 v7, v2, v4",
        "ds_bpermute_b32 v6, v1, v4",
        "buffer_store_dwordx2 v[4:5], v3, s[0:3], 0 offen",
        "buffer_store_byte v6, v3, s[0:3], 0 offen\nbuffer_load_ubyte v7, v3, s[0:3], 0 offen",
        "s_load_dwordx8 s[24:31], s[4:5], 0x48\ns_waitcnt 0\nv_mov_b32 v4, s26",
        "s_store_dwordx2 s[8:9], s[4:5], 0x44",
    ];
    let mut random = Random(3);
    for _ in 0..200 {
        let mut pick = |choices: &[u32]| choices[random.below(choices.len())];
        let mut text = "s_add_u32 s0, s0, s11\nv_mov_b32 v4, v0\nv_mov_b32 v5, 1\nv_mov_b32 v6, s8\nv_mov_b32 v7, v0
            v_lshlrev_b32 v1, 3, v0\nds_write_b64 v1, v[4:5]\nds_write_b64 v1, v[4:5] offset:512\n".to_owned();
        for _ in 0..12 {
            let [low, high] =
                [(); 2].map(|()| pick(&[0, 1, 0xff00, 0x5555_1234, u32::MAX, u32::MAX, u32::MAX]));
            let [shift, stride, start] = [
                pick(&[0, 0, 1, 3, 6]),
                pick(&[1, 2, 4, 4, 12, 16, 900]),
                pick(&[0, 0, 1, 4, 1000, 4090]),
            ];
            let access = ACCESSES[pick(&Vec::from_iter(0..ACCESSES.len() as u32)) as usize];
            text += &format!(
                "s_mov_b32 exec_lo, {low}\ns_mov_b32 exec_hi, {high}\nv_lshrrev_b32 v1, {shift}, v0\nv_mul_u32_u24 v1, {stride}, v1
                v_add_u32 v1, {start}, v1\nv_and_b32 v1, 0x7fff, v1\nv_and_b32 v2, -8, v1\nv_and_b32 v3, 31, v1\n{access}\ns_waitcnt 0\n"
            );
        }
        let run = |checks| {
            let mut rig = Rig::new(&text).grid([3 * 128, 1, 1], [128, 1, 1]);
            rig.options.checks = checks;
            rig.try_run().unwrap();
            rig.data
        };
        assert!(run(Checks::all()) == run(Checks::BARRIER), "{text}");
    }
}

/// The findings of 200 groups, which are long enough for more threads to start.
fn on_threads(threads: usize, text: &str) -> Vec<Finding> {
    let delay = "s_mov_b32 s20, 300\ndelay: s_sub_u32 s20, s20, 1\ns_cbranch_scc0 delay";
    let mut rig = Rig::new(&format!("v_lshlrev_b32 v1, 2, s8\nv_mov_b32 v2, s8\nv_mov_b32 v3, 0\nv_mov_b32 v4, 1\n{delay}\n{text}")).grid([200, 1, 1], [1; 3]);
    rig.options.checks = Checks::RACE | Checks::WAITS;
    rig.options.threads = NonZeroUsize::new(threads);
    _ = rig.try_run();
    rig.findings
}

#[test]
fn findings_are_the_same_on_any_number_of_threads() {
    let late = "s_cmp_lt_u32 s8, 150\ns_cbranch_scc1 end";
    let last_group_reads = |fence: &str| {
        format!(
        "global_store_dword v1, v2, s[4:5] offset:4\n{fence}\nglobal_atomic_add v5, v3, v4, s[4:5] glc\ns_waitcnt 0
        buffer_wbinvl1_vol\nv_cmpx_eq_u32 vcc, 199, v5\nglobal_load_dword v6, v3, s[4:5] offset:400"
    )
    };
    let cases = [
        ("global_store_dword v3, v4, s[4:5]".to_owned(), 0),
        (last_group_reads("s_waitcnt 0"), 0),
        (last_group_reads(""), 1),
        (format!("{late}\nglobal_store_dword v3, v2, s[4:5]\nend:"), 1),
        (format!("global_store_dword v1, v2, s[4:5]\n{late}\nglobal_load_dword v5, v1, s[4:5] offset:4\nv_mov_b32 v6, v5\nend:"), 2),
        // Those after a fault do not count.
        ("global_store_dword v3, v2, s[4:5]\ns_cmp_lg_u32 s8, 150\ns_cbranch_scc1 end\ns_trap 2\nend:".to_owned(), 1),
    ];
    for (text, count) in cases {
        let alone = on_threads(1, &text);
        assert_eq!(alone.len(), count, "{text}\n{alone:#?}");
        for threads in [2, 3, 8] {
            assert_eq!(
                format!("{:#?}", on_threads(threads, &text)),
                format!("{alone:#?}"),
                "{text}"
            );
        }
    }
}

#[test]
fn a_group_may_wait_for_later_ones() {
    // Group 0 waits for the flag of every other, and then reads what that has written.
    let text = "s_cmp_eq_u32 s8, 0\ns_cbranch_scc1 gather
        global_store_dword v1, v2, s[4:5] offset:1024\ns_waitcnt 0\nglobal_store_dword v1, v4, s[4:5]\ns_endpgm
        gather: v_add_u32 v1, 4, v1
        poll: global_load_dword v5, v1, s[4:5] glc\ns_waitcnt 0\nv_cmp_eq_u32 vcc, 0, v5\ns_cbranch_vccnz poll
        buffer_wbinvl1_vol\nglobal_load_dword v6, v1, s[4:5] offset:1024\ns_waitcnt 0
        v_cmp_ne_u32 vcc, 199, v6\ns_cbranch_vccnz gather";
    for threads in [2, 3, 8] {
        let findings = on_threads(threads, text);
        assert!(findings.is_empty(), "{findings:#?}");
    }
}
