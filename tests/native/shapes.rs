//! Kernels of any size, in the shapes that could make a pass slower than linear. The benchmark
//! times them.

pub struct Shape {
    pub name: &'static str,
    /// Whether its size counts instructions, or else blocks.
    pub is_straight: bool,
    /// What one step adds to the size.
    stride: usize,
    /// Leaves `%result`, from `%id` and the pointer `%out`.
    body: fn(usize) -> String,
}

impl Shape {
    /// Kernel `k` stores a word for each work-item.
    pub fn kernel(&self, size: usize) -> String {
        format!(
            "define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
entry:
%id = call i32 @llvm.amdgcn.workitem.id.x()
%slot = getelementptr i32, ptr addrspace(1) %out, i32 %id
%x0 = add i32 %id, 0
{}
store i32 %result, ptr addrspace(1) %slot
ret void
}}",
            (self.body)(size / self.stride)
        )
    }
}

/// The text for each step, with `{n}` as its number and `{m}` as the next.
fn steps(numbers: impl Iterator<Item = usize>, text: &str) -> String {
    numbers
        .map(|n| {
            text.replace("{n}", &n.to_string())
                .replace("{m}", &(n + 1).to_string())
        })
        .collect()
}

fn chain(count: usize, text: &str) -> String {
    format!(
        "br label %b0\n{}b{count}:\n%result = add i32 %x{count}, 0",
        steps(0..count, text)
    )
}

pub const SHAPES: [Shape; 10] = [
    Shape {
        name: "arithmetic and memory",
        is_straight: true,
        stride: 5,
        body: |count| {
            let text = "%a{n} = load i32, ptr addrspace(1) %slot\n%b{n} = mul i32 %x{n}, {m}\n%c{n} = lshr i32 %a{n}, 3
%x{m} = xor i32 %b{n}, %c{n}\nstore i32 %x{m}, ptr addrspace(1) %slot\n";
            format!("{}%result = add i32 %x{count}, %id", steps(0..count, text))
        },
    },
    Shape {
        name: "all values live at once",
        is_straight: true,
        stride: 4,
        body: |count| {
            let down = steps(
                (0..count).rev(),
                "%z{n} = lshr i32 %y{m}, 1\n%y{n} = sub i32 %x{n}, %z{n}\n",
            );
            let up = steps(
                0..count,
                "%w{n} = add i32 %x{n}, 1\n%x{m} = mul i32 %w{n}, %id\n",
            );
            format!("{up}%y{count} = add i32 %x{count}, 1\n{down}%result = add i32 %y0, 0")
        },
    },
    Shape {
        name: "ifs in a row",
        is_straight: false,
        stride: 3,
        body: |count| {
            chain(
                count,
                "b{n}:\n%c{n} = trunc i32 %x{n} to i1\nbr i1 %c{n}, label %t{n}, label %j{n}
t{n}:\n%a{n} = mul i32 %x{n}, {m}\nbr label %j{n}
j{n}:\n%p{n} = phi i32 [ %a{n}, %t{n} ], [ %x{n}, %b{n} ]\n%x{m} = add i32 %p{n}, {n}\nbr label %b{m}\n",
            )
        },
    },
    Shape {
        name: "ifs on variables in memory",
        is_straight: false,
        stride: 3,
        body: |count| {
            let text = "b{n}:\nstore i32 %x{n}, ptr addrspace(5) %v{n}\n%c{n} = trunc i32 %x{n} to i1
br i1 %c{n}, label %t{n}, label %j{n}\nt{n}:\n%a{n} = mul i32 %x{n}, {m}\nstore i32 %a{n}, ptr addrspace(5) %v{n}
br label %j{n}\nj{n}:\n%p{n} = load i32, ptr addrspace(5) %v{n}\n%x{m} = add i32 %p{n}, {n}\nbr label %b{m}\n";
            steps(0..count, "%v{n} = alloca i32, addrspace(5)\n") + &chain(count, text)
        },
    },
    Shape {
        name: "loops in a row",
        is_straight: false,
        stride: 2,
        body: |count| {
            chain(
                count,
                "b{n}:\n%s{n} = add i32 %x{n}, {n}\nbr label %l{n}
l{n}:\n%p{n} = phi i32 [ %s{n}, %b{n} ], [ %x{m}, %l{n} ]\n%x{m} = add i32 %p{n}, 1
%c{n} = trunc i32 %x{m} to i1\nbr i1 %c{n}, label %l{n}, label %b{m}\n",
            )
        },
    },
    Shape {
        name: "cycles with two entries",
        is_straight: false,
        stride: 3,
        body: |count| {
            chain(
                count,
                "b{n}:\n%c{n} = trunc i32 %x{n} to i1\nbr i1 %c{n}, label %p{n}, label %q{n}
p{n}:\n%a{n} = phi i32 [ %x{n}, %b{n} ], [ %x{m}, %q{n} ]\n%s{n} = add i32 %a{n}, 2\nbr label %q{n}
q{n}:\n%r{n} = phi i32 [ %x{n}, %b{n} ], [ %s{n}, %p{n} ]\n%x{m} = add i32 %r{n}, 1
%d{n} = trunc i32 %x{m} to i1\nbr i1 %d{n}, label %p{n}, label %b{m}\n",
            )
        },
    },
    Shape {
        name: "early exits",
        is_straight: false,
        stride: 1,
        body: |count| {
            let tests = steps(
                0..count,
                "b{n}:\n%c{n} = icmp ugt i32 %id, {n}\nbr i1 %c{n}, label %b{m}, label %done\n",
            );
            let incoming = steps(0..count, ", [ {n}, %b{n} ]");
            format!(
                "br label %b0\n{tests}b{count}:\nbr label %done\ndone:\n%result = phi i32 [ 0, %b{count} ]{incoming}"
            )
        },
    },
    Shape {
        name: "a switch that falls through",
        is_straight: false,
        stride: 1,
        body: |count| {
            let text = "%x{m} = mul i32 %p{n}, 3\nbr label %b{m}\nb{m}:\n%p{m} = phi i32 [ %id, %entry ], [ %x{m}, %b{n} ]\n";
            let cases = steps(0..count, "i32 {n}, label %b{n} ");
            let bodies = steps(0..count, text);
            format!(
                "switch i32 %id, label %b{count} [ {cases}]\nb0:\n%p0 = add i32 %id, 1\n{bodies}%result = add i32 %p{count}, 0"
            )
        },
    },
    Shape {
        name: "ifs nested 100 deep",
        is_straight: false,
        stride: 2,
        body: |count| nested_ifs(count, 100),
    },
    Shape {
        name: "loops nested 100 deep",
        is_straight: false,
        stride: 3,
        body: |count| nested_loops(count, 100),
    },
];

/// Nests in a row. Each step has a part on the way in and one on the way out, and the innermost has
/// its own text.
fn nests(count: usize, depth: usize, [inward, innermost, outward]: [&str; 3]) -> String {
    let mut text = "br label %b0\nb0:\n".to_owned();
    let mut first = 0;
    for depth in (0..count)
        .step_by(depth)
        .map(|done| depth.min(count - done))
    {
        let last = first + depth;
        let next = first + depth + 1;
        text += &steps(first..last, inward);
        text += &steps(last..next, innermost);
        text += &steps((first..last).rev(), outward);
        text += &format!("%x{next} = add i32 %y{first}, 1\nbr label %b{next}\nb{next}:\n");
        first = next;
    }
    text + &format!("%result = add i32 %x{first}, 0")
}

pub fn nested_ifs(count: usize, depth: usize) -> String {
    let inward = "%x{m} = add i32 %x{n}, 3\n%c{n} = icmp ugt i32 %x{n}, 7\nbr i1 %c{n}, label %b{m}, label %j{n}\nb{m}:\n";
    let outward = "br label %j{n}\nj{n}:\n%p{n} = phi i32 [ %id, %b{n} ], [ %y{m}, %j{m} ]\n%y{n} = mul i32 %p{n}, 3\n";
    nests(
        count,
        depth,
        [
            inward,
            "br label %j{n}\nj{n}:\n%y{n} = add i32 %x{n}, 1\n",
            outward,
        ],
    )
}

pub fn nested_loops(count: usize, depth: usize) -> String {
    let inward = "br label %b{m}\nb{m}:\n%x{m} = phi i32 [ %x{n}, %b{n} ], [ %y{n}, %j{n} ]\n";
    let outward = "br label %j{n}\nj{n}:\n%y{n} = add i32 %y{m}, 1\n%c{n} = icmp ult i32 %y{n}, 40
br i1 %c{n}, label %b{m}, label %e{n}\ne{n}:\n";
    nests(
        count,
        depth,
        [inward, "%y{n} = add i32 %x{n}, 1\n", outward],
    )
}
