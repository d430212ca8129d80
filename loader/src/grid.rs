//! The shape of a launch: checking it against a kernel, and choosing a group size where none is
//! given.

use wavekit_formats::metadata::Kernel;

use crate::LaunchError;

/// No AMD GPU has larger groups.
const MAX_GROUP_SIZE: u32 = 1024;
/// Larger groups than this leave the hardware less freedom and gain nothing.
const PREFERRED_GROUP_SIZE: u32 = 256;

/// The work-items of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "its methods give a new grid"]
pub struct Grid {
    global: Extent<u32>,
    local: Option<Extent<u32>>,
    offset: Extent<u64>,
    pub(crate) shared_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Extent<T> {
    dimensions: usize,
    values: [T; 3],
}

impl<T: Copy> Extent<T> {
    fn new(values: &[T], unused: T) -> Extent<T> {
        Extent {
            dimensions: values.len(),
            values: [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(unused)),
        }
    }
}

/// A grid that its kernel accepts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub dimensions: u16,
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u64; 3],
}

impl Grid {
    /// A grid of one to three dimensions, counted in work-items.
    #[inline]
    pub fn new(global: &[u32]) -> Grid {
        Grid {
            global: Extent::new(global, 1),
            local: None,
            offset: Extent::new(&[], 0),
            shared_bytes: 0,
        }
    }

    /// Sets the size of a work-group. Otherwise one is chosen that suits the kernel and divides the
    /// grid.
    #[inline]
    pub fn local(self, local: &[u32]) -> Grid {
        Grid {
            local: Some(Extent::new(local, 1)),
            ..self
        }
    }

    /// Sets the global id of the first work-item.
    pub fn offset(self, offset: &[u64]) -> Grid {
        Grid {
            offset: Extent::new(offset, 0),
            ..self
        }
    }

    /// Gives each group this much LDS after the kernel's own, for HIP's `extern __shared__`.
    pub fn shared_bytes(self, shared_bytes: u32) -> Grid {
        Grid {
            shared_bytes,
            ..self
        }
    }

    #[inline]
    pub(crate) fn check(&self, kernel: &Kernel) -> Result<Shape, LaunchError> {
        let Extent {
            dimensions,
            values: global,
        } = self.global;
        if !(1..=3).contains(&dimensions) {
            return Err(LaunchError::Dimensions(dimensions));
        }
        let local_dimensions = self.local.map_or(0, |local| local.dimensions);
        for (what, given) in [
            ("group size", local_dimensions),
            ("offset", self.offset.dimensions),
        ] {
            if given > dimensions {
                return Err(LaunchError::ExtraDimensions {
                    what,
                    given,
                    grid: dimensions,
                });
            }
        }
        if global.contains(&0) {
            return Err(LaunchError::Empty("grid"));
        }
        let required = kernel.required_group_size();
        let local = self
            .local
            .map(|local| local.values)
            .or(required)
            .unwrap_or_else(|| choose_local(kernel, global));
        if let Some(required) = required.filter(|&required| required != local) {
            return Err(LaunchError::RequiredGroupSize {
                required,
                given: local,
            });
        }
        check_local(kernel, global, local)?;
        Ok(Shape {
            dimensions: dimensions as u16,
            global,
            local,
            offset: self.offset.values,
        })
    }
}

#[inline]
fn group_size_limit(kernel: &Kernel) -> u32 {
    kernel.max_flat_workgroup_size.min(MAX_GROUP_SIZE)
}

#[inline]
fn divides(local: [u32; 3], global: [u32; 3]) -> bool {
    (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))
}

#[inline]
fn check_local(kernel: &Kernel, global: [u32; 3], local: [u32; 3]) -> Result<(), LaunchError> {
    let limit = group_size_limit(kernel);
    let given = local.map(u128::from).iter().product();
    if given == 0 {
        return Err(LaunchError::Empty("group size"));
    }
    if given > limit.into() {
        return Err(LaunchError::GroupTooLarge { limit, given });
    }
    if kernel.uniform_work_group_size == Some(1) && !divides(local, global) {
        return Err(LaunchError::PartialGroups { global, local });
    }
    let limits = [
        kernel.max_num_workgroups_x,
        kernel.max_num_workgroups_y,
        kernel.max_num_workgroups_z,
    ];
    for (index, axis) in ['x', 'y', 'z'].into_iter().enumerate() {
        if let Some(limit) = limits[index].filter(|&limit| limit != 0)
            && let given = global[index].div_ceil(local[index])
            && given > limit
        {
            return Err(LaunchError::TooManyGroups { axis, limit, given });
        }
    }
    Ok(())
}

/// The kernel's hint, or else the best of the sizes that divide the grid: whole waves first, then
/// large, then wide.
fn choose_local(kernel: &Kernel, global: [u32; 3]) -> [u32; 3] {
    let is_allowed = |local| check_local(kernel, global, local).is_ok();
    if let Some(hint) = kernel
        .workgroup_size_hint
        .filter(|&hint| is_allowed(hint) && divides(hint, global))
    {
        return hint;
    }
    // The search below would find this too, and takes longer than a launch.
    if let best = [PREFERRED_GROUP_SIZE, 1, 1]
        && is_allowed(best)
        && divides(best, global)
    {
        return best;
    }
    let limit = group_size_limit(kernel);
    let divisors = |axis: usize, most: u32| {
        (1..=most.min(global[axis])).filter(move |&size| global[axis].is_multiple_of(size))
    };
    let sizes = divisors(0, limit)
        .flat_map(|x| divisors(1, limit / x).map(move |y| (x, y)))
        .flat_map(|(x, y)| divisors(2, limit / (x * y)).map(move |z| [x, y, z]));
    let merit = |&local: &[u32; 3]| {
        let size: u32 = local.iter().product();
        (
            is_allowed(local),
            size <= PREFERRED_GROUP_SIZE,
            size.is_multiple_of(kernel.wavefront_size),
            size,
            local,
        )
    };
    sizes.max_by_key(merit).unwrap_or([1; 3])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel() -> Kernel {
        Kernel {
            max_flat_workgroup_size: 1024,
            wavefront_size: 64,
            ..Kernel::default()
        }
    }

    fn local(grid: Grid, kernel: &Kernel) -> Result<[u32; 3], LaunchError> {
        grid.check(kernel).map(|shape| shape.local)
    }

    #[test]
    fn the_chosen_size_divides_the_grid() {
        assert_eq!(local(Grid::new(&[4096]), &kernel()), Ok([256, 1, 1]));
        assert_eq!(local(Grid::new(&[320]), &kernel()), Ok([64, 1, 1]));
        assert_eq!(local(Grid::new(&[1000]), &kernel()), Ok([250, 1, 1]));
        assert_eq!(local(Grid::new(&[16, 64]), &kernel()), Ok([16, 16, 1]));
        assert_eq!(local(Grid::new(&[1031, 3, 5]), &kernel()), Ok([1, 3, 5]));
    }

    #[test]
    fn the_chosen_size_suits_the_kernel() {
        let grid = || Grid::new(&[4096]);
        assert_eq!(
            local(
                grid(),
                &Kernel {
                    max_flat_workgroup_size: 100,
                    ..kernel()
                }
            ),
            Ok([64, 1, 1])
        );
        assert_eq!(
            local(
                grid(),
                &Kernel {
                    reqd_workgroup_size: Some([8, 1, 1]),
                    ..kernel()
                }
            ),
            Ok([8, 1, 1])
        );
        assert_eq!(
            Kernel {
                reqd_workgroup_size: Some([0; 3]),
                ..kernel()
            }
            .largest_group_size(),
            1024
        );
        assert_eq!(
            local(
                grid(),
                &Kernel {
                    workgroup_size_hint: Some([32, 1, 1]),
                    ..kernel()
                }
            ),
            Ok([32, 1, 1])
        );
        assert_eq!(
            local(
                grid(),
                &Kernel {
                    max_num_workgroups_x: Some(4),
                    ..kernel()
                }
            ),
            Ok([1024, 1, 1])
        );
    }

    #[test]
    fn limits_are_enforced() {
        let message = |grid, kernel| local(grid, &kernel).unwrap_err().to_string();
        let grid = || Grid::new(&[100, 4]).local(&[64, 2]);
        assert_eq!(
            message(
                grid(),
                Kernel {
                    reqd_workgroup_size: Some([8, 1, 1]),
                    ..kernel()
                }
            ),
            "it requires groups of [8, 1, 1], not [64, 2, 1]"
        );
        assert_eq!(
            message(
                grid(),
                Kernel {
                    max_flat_workgroup_size: 64,
                    ..kernel()
                }
            ),
            "it allows at most 64 work-items in a group, not 128"
        );
        assert_eq!(
            message(
                grid(),
                Kernel {
                    max_num_workgroups_y: Some(1),
                    ..kernel()
                }
            ),
            "it allows at most 1 groups along y, not 2"
        );
        assert!(
            message(
                grid(),
                Kernel {
                    uniform_work_group_size: Some(1),
                    ..kernel()
                }
            )
            .contains("whole groups")
        );
        assert_eq!(
            message(Grid::new(&[4, 0]), kernel()),
            "the grid is 0 in one dimension"
        );
        assert_eq!(
            message(Grid::new(&[4]).local(&[0]), kernel()),
            "the group size is 0 in one dimension"
        );
        assert!(message(Grid::new(&[4]).local(&[2, 2]), kernel()).contains("grid has only 1"));
        assert!(
            message(Grid::new(&[1; 3]).local(&[u32::MAX; 3]), kernel()).contains("at most 1024")
        );
    }
}
