//! Counted loops and branches.

use super::Generator;
use super::ranges::Operation::{Add, Mul, Sub};
use super::ranges::Signedness::{Signed, Unsigned};
use super::ranges::{Bounded, Interval};

const DEEPEST: usize = 3;

/// A loop whose count is not positive runs once, or not at all.
const COUNTS: Interval = Interval { low: -2, high: 13 };

const HINTS: [&str; 8] = [
    r#"!"llvm.loop.unroll.disable""#,
    r#"!"llvm.loop.unroll.runtime.disable""#,
    r#"!"llvm.loop.unroll.enable""#,
    r#"!"llvm.loop.unroll.full""#,
    r#"!"llvm.loop.unroll.count", i32 2"#,
    r#"!"llvm.loop.unroll.count", i32 3"#,
    r#"!"llvm.loop.unroll.count", i32 4"#,
    r#"!"llvm.loop.unroll.count", i32 8"#,
];

/// Where a loop compares, and what.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    AtTop,
    OfNext,
    OfCurrent,
}

#[derive(Clone, Copy, PartialEq)]
enum Relation {
    Unequal,
    Strict,
    OrEqual,
}

/// The loop goes on while `predicate` holds between its counter and `bound`.
struct Counting {
    start: Bounded,
    step: Bounded,
    bound: Bounded,
    predicate: String,
    /// The counter's values in the body.
    in_body: Interval,
    /// Those and all others that it takes or is compared with.
    all: Interval,
}

fn inverted(predicate: &str) -> String {
    replace_relation(predicate, [("lt", "ge"), ("le", "gt"), ("ne", "eq")])
}

fn swapped(predicate: &str) -> String {
    replace_relation(predicate, [("lt", "gt"), ("le", "ge")])
}

fn replace_relation<const N: usize>(predicate: &str, pairs: [(&str, &str); N]) -> String {
    let (sign, relation) = predicate.split_at(predicate.len() - 2);
    let mut both_ways = pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let found = both_ways.find(|&(from, _)| from == relation);
    format!("{sign}{}", found.map_or(relation, |(_, to)| to))
}

impl Generator {
    fn start_block(&mut self, label: &str) {
        self.text += &format!("{label}:\n");
        self.block = label.to_owned();
    }

    /// Forgets afterwards what `write` has made, which does not dominate what follows.
    fn in_scope(&mut self, write: impl FnOnce(&mut Self)) {
        let pointers = self.pointers.len();
        let final_counters = self.final_counters.len();
        write(self);
        self.pointers.truncate(pointers);
        self.final_counters.truncate(final_counters);
    }

    pub(super) fn diamond(&mut self) {
        let is_uniform = self.one_in(3);
        let [a, b] = [(); 2].map(|()| self.variable(is_uniform));
        let condition = if self.one_in(2) {
            let bit = self.emit(format!("lshr i32 {a}, 7"));
            self.emit(format!("trunc i32 {bit} to i1"))
        } else {
            self.emit(format!("icmp slt i32 {a}, {b}"))
        };
        let [then, otherwise, join] = ["then", "else", "join"].map(|prefix| self.name(prefix));
        self.line(format!(
            "br i1 {condition}, label %{then}, label %{otherwise}"
        ));
        let before = self.values.clone();
        let sides = [(then, [1, 1, 2]), (otherwise, [0, 0, 1])].map(|(label, lengths)| {
            self.values = before.clone();
            self.start_block(&label);
            self.in_scope(|this| this.statements(&lengths));
            if self.one_in(8) {
                let last = self.values.len() - 1;
                self.values[last] = self.pick(&[0, 1, -1, 1000]).to_string();
            }
            self.line(format!("br label %{join}"));
            (self.block.clone(), self.values.clone())
        });
        self.start_block(&join);
        let [(then, if_true), (otherwise, if_false)] = sides;
        for (index, (a, b)) in if_true.into_iter().zip(if_false).enumerate() {
            if a != b {
                self.values[index] =
                    self.emit(format!("phi i32 [ {a}, %{then} ], [ {b}, %{otherwise} ]"));
            }
        }
    }

    /// How many steps lie between a loop's start and its end.
    fn steps_to_end(&mut self, bits: u32) -> Bounded {
        let earlier = self.final_counters.iter().chain(&self.counters);
        let usable = earlier.filter(|known| known.bits == bits && COUNTS.contains(known.range));
        let usable: Vec<Bounded> = usable.cloned().collect();
        match self.random.below(6) {
            0..3 if !usable.is_empty() => self.pick(&usable),
            0 | 3 => Bounded::constant(bits, self.pick(&[0, 1, 2, 3, 4, 5, 8, 13])),
            4 => {
                let number = self.small_number(bits, 9);
                self.compute_with(Add, &number, COUNTS.low)
            }
            _ => {
                let most = self.pick(&[3, 7, 12]);
                self.small_number(bits, most)
            }
        }
    }

    /// A number to add to all of `range`, which often takes it to an end of the type or across one.
    fn origin(&mut self, bits: u32, range: Interval) -> i128 {
        let signedness = self.pick(&[Signed, Unsigned]);
        let all = Interval::of_type(bits, signedness);
        match self.random.below(8) {
            0 => all.high - range.high,
            1 => all.low - range.low,
            2 => all.high - (range.low + range.high) / 2,
            3 => self.pick(&[-7, 1, 100]),
            _ => 0,
        }
    }

    fn counting(&mut self, test: Test) -> Counting {
        let bits = self.pick(&[32, 32, 32, 32, 64, 64, 16]);
        let direction = self.pick(&[1, 1, -1]);
        let least_step = self.pick(&[1, 1, 1, 2, 3, 4]);
        let mut step = Bounded::constant(bits, direction * least_step);
        if self.one_in(5) {
            let more = self.small_number(bits, 1);
            step = self.compute(if direction > 0 { Add } else { Sub }, &step, &more);
        }
        let relation = self.pick(&[Relation::Unequal, Relation::Strict, Relation::OrEqual]);
        let mut count = self.steps_to_end(bits);
        // A counter that starts at its end, or beyond it, would never equal that.
        let fewest = i128::from(test == Test::OfNext);
        if count.range.low < fewest && relation == Relation::Unequal {
            count = self.compute_with(Add, &count, fewest - count.range.low);
        }

        // Places are counted in steps from the origin, which is either the start or the end.
        let Interval { low, high } = count.range;
        let last = i128::from(test == Test::OfCurrent) - 1;
        let zero = Bounded::constant(bits, 0);
        let distance = self.compute(Mul, &count, &step);
        let (start, end, places) = if self.one_in(3) {
            let start = self.compute(Sub, &zero, &distance);
            (start, zero, Interval::new(-high, last.max(-low)))
        } else {
            (zero, distance, Interval::new(0, (high + last).max(0)))
        };
        let slack = self.random.below(least_step as usize) as i128;
        let short_of_end = match relation {
            Relation::Unequal => 0,
            Relation::Strict => direction * slack,
            Relation::OrEqual => direction * (slack + 1),
        };
        let shift = if self.one_in(4) {
            self.small_number(bits, 3)
        } else {
            Bounded::constant(bits, 0)
        };
        let in_body = places.apply(Mul, step.range).apply(Add, shift.range);
        let after_step = places.plus(1).apply(Mul, step.range);
        let all = after_step.hull(end.range.plus(-short_of_end));
        let all = all.apply(Add, shift.range).hull(in_body);
        let origin = self.origin(bits, all);
        let all = all.plus(origin);

        let signs = [(Signed, "s"), (Unsigned, "u")].into_iter();
        let signs = signs.filter(|&(signedness, _)| all.read_as(bits, signedness).is_some());
        let sign = self.pick(&signs.map(|(_, sign)| sign).collect::<Vec<_>>());
        let predicate = match relation {
            Relation::Unequal => "ne".to_owned(),
            Relation::Strict => format!("{sign}lt"),
            Relation::OrEqual => format!("{sign}le"),
        };
        let [start, bound] = [(start, origin), (end, origin - short_of_end)].map(|(part, rest)| {
            let shifted = self.compute(Add, &part, &shift);
            self.compute_with(Add, &shifted, rest)
        });
        Counting {
            start,
            step,
            bound,
            predicate: if direction > 0 {
                predicate
            } else {
                swapped(&predicate)
            },
            in_body: in_body.plus(origin),
            all,
        }
    }

    /// Writes the test in any of the ways that mean the same. Returns the branch.
    fn exit_test(&mut self, counting: &Counting, tested: &str, stay: &str, exit: &str) -> String {
        let mut predicate = counting.predicate.clone();
        let mut operands = [tested, &counting.bound.name];
        let mut targets = [stay, exit];
        if self.one_in(2) {
            predicate = inverted(&predicate);
            targets.reverse();
        }
        if self.one_in(3) {
            predicate = swapped(&predicate);
            operands.reverse();
        }
        let bits = counting.bound.bits;
        let condition = self.emit(format!("icmp {predicate} i{bits} {}", operands.join(", ")));
        format!("br i1 {condition}, label %{}", targets.join(", label %"))
    }

    fn next_counter(&mut self, counter: &Bounded, step: &Bounded) -> Bounded {
        if self.one_in(8) {
            let opposite = self.compute(Sub, &Bounded::constant(step.bits, 0), step);
            self.compute(Sub, counter, &opposite)
        } else {
            self.compute(Add, counter, step)
        }
    }

    fn hint(&mut self) -> String {
        if self.one_in(2) {
            return String::new();
        }
        let hint = self.pick(&HINTS);
        self.hints.push(hint);
        format!(", !llvm.loop {}", self.loop_node(self.hints.len() - 1))
    }

    pub(super) fn counted_loop(&mut self) {
        if self.counters.len() == DEEPEST {
            return;
        }
        let test = self.pick(&[Test::AtTop, Test::OfNext, Test::OfNext, Test::OfCurrent]);
        let counting = self.counting(test);
        let [header, body, exit] = ["loop", "body", "exit"].map(|prefix| self.name(prefix));
        let preheader = self.block.clone();
        self.line(format!("br label %{header}"));
        self.start_block(&header);
        let phis_at = self.text.len();
        let counter = Bounded {
            name: self.name("%i"),
            bits: counting.start.bits,
            range: counting.in_body,
        };
        let phis: Vec<String> = (0..self.values.len()).map(|_| self.name("%v")).collect();
        let before = std::mem::replace(&mut self.values, phis.clone());
        // A truth value leaves a loop as a mask, which needs more care than a word.
        let variable = self.variable(false);
        let flag = self.emit(format!("icmp sgt i32 {variable}, 0"));
        if test == Test::AtTop {
            let branch = self.exit_test(&counting, &counter.name, &body, &exit);
            self.line(branch);
            self.start_block(&body);
        }

        self.counters.push(counter.clone());
        self.in_scope(Self::loop_body);
        self.counters.pop();
        let next = self.next_counter(&counter, &counting.step);
        let branch = match test {
            Test::AtTop => format!("br label %{header}"),
            Test::OfNext => self.exit_test(&counting, &next.name, &header, &exit),
            Test::OfCurrent => self.exit_test(&counting, &counter.name, &header, &exit),
        };
        let hint = self.hint();
        self.line(branch + &hint);

        let latch = &self.block;
        let phi = |name: &str, bits: u32, first: &str, later: &str| {
            format!("  {name} = phi i{bits} [ {first}, %{preheader} ], [ {later}, %{latch} ]\n")
        };
        let mut lines = phi(
            &counter.name,
            counter.bits,
            &counting.start.name,
            &next.name,
        );
        for (index, name) in phis.iter().enumerate() {
            lines += &phi(name, 32, &before[index], &self.values[index]);
        }
        self.text.insert_str(phis_at, &lines);

        self.start_block(&exit);
        let mut last = self.pick(&[&counter, &next]).clone();
        if test == Test::AtTop {
            self.values = phis;
            last = counter;
        }
        last.range = counting.all;
        if self.one_in(2) {
            let word = self.resize(&last, 32);
            self.absorb(&word.name, false);
        }
        if self.one_in(3) {
            let word = self.emit(format!("select i1 {flag}, i32 77, i32 3"));
            self.absorb(&word, false);
        }
        self.final_counters.push(last);
    }

    fn loop_body(&mut self) {
        self.access();
        self.statements(&[0, 1, 1, 2, 4, 8]);
        if self.one_in(5) {
            self.counted_loop();
            self.statements(&[0, 1]);
        }
        // Each variable of a group gets the value that another had an iteration earlier.
        if self.one_in(3) {
            let is_uniform = self.one_in(2);
            let group = self.group(is_uniform);
            self.values[group].rotate_left(1);
        }
        if self.one_in(5) {
            self.chain();
        }
    }
}
