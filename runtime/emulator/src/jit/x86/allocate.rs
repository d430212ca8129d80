//! Gives the values of a trace registers as it emits their nodes, in one pass.
//!
//! When registers run out, the value whose next use is furthest away gives way, which is Belady's
//! rule. That costs no store if the value is in memory anyway: most are in the slot that they were
//! read from or written to, their *home*. An instruction takes such a value straight from there.

use super::emit::{Address, Emitter, Jump, Place, in_context, register};
use crate::jit::context::{Context, SPILL_PLACES};
use crate::jit::ir::{Exit, Instruction, Kind, Node, Operand, Program, Slot, Test, Value, Write};
use arrayvec::ArrayVec;
use iced_x86::Register;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The general registers that have no fixed use.
const GENERAL: [u8; 10] = [1, 2, 3, 5, 6, 7, 8, 9, 10, 11];
/// The first cannot mask an instruction, and the last is spare.
const MASKS: Range<u8> = 1..7;

pub struct Assembled {
    pub bytes: Vec<u8>,
    /// Constants come before it.
    pub start: usize,
}

/// More values wait in memory than there is room for.
struct OutOfSpillPlaces;

/// `None` if the program is too large.
pub fn assemble(program: &Program) -> Option<Assembled> {
    let mut allocator = Allocator::new(program);
    let start = allocator.emitter.position();
    for (position, node) in program.nodes.iter().enumerate() {
        allocator.position = position;
        allocator.node(node).ok()?;
    }
    let mut emitter = allocator.emitter;
    for Stub {
        jumps,
        writes,
        exit,
    } in allocator.stubs
    {
        jumps.into_iter().for_each(|jump| emitter.land(jump));
        writes
            .into_iter()
            .for_each(|write| write.emit(&mut emitter));
        emitter.leave(exit);
    }
    let bytes = emitter.finish();
    Some(Assembled { bytes, start })
}

/// Where a value is outside the registers.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    Nowhere,
    Constant(Place),
    Home(Slot),
    Spilled(usize),
}

#[derive(Clone)]
struct State {
    register: Option<u8>,
    kept: Kept,
    /// Its later uses, as a part of [`Allocator::uses`].
    uses: Range<usize>,
}

/// The registers of one kind.
struct Bank {
    /// That of a whole register.
    kind: Kind,
    free: Vec<u8>,
    /// The nodes whose values are in the others.
    held: Vec<usize>,
}

#[derive(PartialEq)]
struct PlacedWrite {
    to: Address,
    value: Place,
    mask: Option<Place>,
}

impl PlacedWrite {
    fn emit(self, emitter: &mut Emitter) {
        match self.mask {
            Some(mask) => emitter.store_lanes(self.to, self.value, mask),
            None => emitter.store(self.to, self.value),
        }
    }
}

/// The code of an exit, which comes after the trace.
struct Stub {
    jumps: Vec<Jump>,
    writes: Vec<PlacedWrite>,
    exit: Exit,
}

struct Allocator<'a> {
    program: &'a Program,
    emitter: Emitter,
    stubs: Vec<Stub>,
    /// Of the current node.
    position: usize,
    states: Vec<State>,
    /// The positions at which values are used, one value after another.
    uses: Vec<usize>,
    banks: [Bank; 3],
    /// The values that must keep their registers during the current node.
    pinned: ArrayVec<usize, 8>,
    /// The values that may be at home in each slot.
    residents: FxHashMap<Slot, Vec<usize>>,
    free_spill_places: Vec<usize>,
    spill_places: usize,
}

type Allocation<T = ()> = Result<T, OutOfSpillPlaces>;

impl Allocator<'_> {
    fn new(program: &Program) -> Allocator<'_> {
        let mut counts = vec![0; program.nodes.len()];
        for node in &program.nodes {
            node.for_values(|value| counts[value.node] += 1);
        }
        let mut emitter = Emitter::new(program.extension);
        let mut total = 0;
        let mut states = Vec::with_capacity(counts.len());
        for (node, count) in program.nodes.iter().zip(counts) {
            let kept = match *node {
                Node::Integer(value) => Kept::Constant(Place::Constant(value)),
                Node::Vector(ref words) => Kept::Constant(Place::Memory(emitter.data(words))),
                Node::Context(offset) => {
                    Kept::Constant(Place::Memory(in_context(offset, Kind::B64)))
                }
                _ => Kept::Nowhere,
            };
            states.push(State {
                register: None,
                kept,
                uses: total..total,
            });
            total += count;
        }
        let mut uses = vec![0; total];
        for (position, node) in program.nodes.iter().enumerate() {
            node.for_values(|value| {
                let known = &mut states[value.node].uses;
                uses[known.end] = position;
                known.end += 1;
            });
        }
        let bank = |kind: Kind, free: Vec<u8>| Bank {
            kind,
            free,
            held: Vec::new(),
        };
        let vectors = 0..program.extension.choose([15, 31]);
        Allocator {
            program,
            emitter,
            stubs: Vec::new(),
            position: 0,
            states,
            uses,
            banks: [
                bank(Kind::B64, GENERAL.into()),
                bank(program.extension.kind(), vectors.collect()),
                bank(Kind::Mask, MASKS.collect()),
            ],
            pinned: ArrayVec::new(),
            residents: FxHashMap::default(),
            free_spill_places: Vec::new(),
            spill_places: 0,
        }
    }

    fn node(&mut self, node: &Node) -> Allocation {
        match *node {
            Node::Read(slot) => self.settle(self.position, slot),
            Node::Compute(ref instruction) | Node::Effect(ref instruction) => {
                self.instruction(instruction)?
            }
            Node::Flag(test) => {
                self.test(test)?;
                let result = self.take_register(self.position)?;
                self.emitter.set_if(test, result);
            }
            Node::Write(write) => self.write(write)?,
            Node::Leave(None, exit, _) => self.emitter.leave(exit),
            Node::Leave(Some(test), exit, _) => self.leave_if(test, exit, &[])?,
            Node::Guard(test, exit, ref writes) => self.leave_if(!test, exit, writes)?,
            Node::Call(op, exit) => {
                assert!(self.banks.iter().all(|bank| bank.held.is_empty()));
                let jump = self.emitter.call(op);
                self.add_stub(jump, Vec::new(), exit);
            }
            _ => return Ok(()),
        }
        self.pinned.clear();
        node.for_values(|value| {
            let state = &mut self.states[value.node];
            state.uses.start += 1;
            if state.uses.is_empty() {
                if let Kept::Spilled(place) = std::mem::replace(&mut state.kept, Kept::Nowhere) {
                    self.free_spill_places.push(place);
                }
                self.free_register(value.node);
            }
        });
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> Allocation {
        if let Some(Operand::Indexed { .. }) = instruction.operands.first() {
            return self.gather_or_scatter(instruction);
        }
        let mut operands = instruction.operands.clone();
        if let Some(second) = instruction.in_memory.filter(|_| instruction.commutes) {
            // The second place can take memory, and the first of two may be overwritten.
            let rank = |operand: Operand| {
                let node = operand.value()?.node;
                self.states[node].register.map(|_| self.is_last_use(node))
            };
            if rank(operands[second]) > rank(operands[second - 1]) {
                operands.swap(second - 1, second);
            }
        }
        let mut places = ArrayVec::<Place, 5>::new();
        let overwritten = instruction
            .is_destructive
            .then(|| operands[0].value())
            .flatten();
        for (position, &operand) in operands.iter().enumerate() {
            if position > 0 || overwritten.is_none() {
                places.push(self.place(operand, instruction.in_memory == Some(position))?);
            }
        }
        let mask = match instruction.mask {
            Some(mask) => register(Kind::Mask, self.pin(mask.node)?),
            None => Register::None,
        };
        if let Some(test) = instruction.test {
            self.test(test)?;
        }
        if let Some(kind) = self.program.kinds[self.position] {
            let number = match overwritten {
                Some(overwritten) => self.take_over(overwritten.node)?,
                None => {
                    for value in operands.iter().filter_map(|operand| operand.value()) {
                        if self.is_last_use(value.node) {
                            self.free_register(value.node);
                        }
                    }
                    self.take_register(self.position)?
                }
            };
            places.insert(0, Place::Register(register(kind, number)));
        }
        self.emitter.emit_masked(instruction.code, &places, mask);
        Ok(())
    }

    /// The result must not share a register with an operand.
    fn gather_or_scatter(&mut self, instruction: &Instruction) -> Allocation {
        let mut places = ArrayVec::<Place, 3>::new();
        for &operand in &instruction.operands {
            places.push(self.place(operand, false)?);
        }
        if let Some(kind) = self.program.kinds[self.position] {
            let result = register(kind, self.take_register(self.position)?);
            places.insert(0, Place::Register(result));
        }
        let lanes = instruction.mask.map(|mask| self.whereabouts(mask.node));
        self.emitter.emit_indexed(instruction.code, &places, lanes);
        Ok(())
    }

    /// A register for the current node that starts with this value.
    fn take_over(&mut self, node: usize) -> Allocation<u8> {
        let from = self.whereabouts(node);
        let is_in_register = self.states[node].register.is_some();
        if is_in_register && self.is_last_use(node) {
            // The register that was freed last is taken first.
            self.free_register(node);
            return self.take_register(self.position);
        }
        self.pinned.push(node);
        let number = self.take_register(self.position)?;
        let kind = self.bank(node).kind;
        self.emitter.load(kind, number, from);
        Ok(number)
    }

    fn test(&mut self, test: Test) -> Allocation {
        let left = self.place(Operand::Value(test.left), false)?;
        let right = self.place(test.right, test.left.kind != Kind::Mask)?;
        self.emitter.emit(test.code, &[left, right]);
        Ok(())
    }

    fn write(&mut self, write: Write) -> Allocation {
        if self.states[write.value.node].kept == Kept::Home(write.slot) {
            return Ok(());
        }
        for value in write.values() {
            self.pin(value.node)?;
        }
        for node in self.residents.remove(&write.slot).unwrap_or_default() {
            if self.states[node].kept == Kept::Home(write.slot) {
                self.fetch(node)?;
                self.states[node].kept = Kept::Nowhere;
            }
        }
        self.placed(write).emit(&mut self.emitter);
        if write.mask.is_none() && self.states[write.value.node].kept == Kept::Nowhere {
            self.settle(write.value.node, write.slot);
        }
        Ok(())
    }

    fn placed(&mut self, write: Write) -> PlacedWrite {
        PlacedWrite {
            to: self.emitter.address_of(write.slot),
            value: self.whereabouts(write.value.node),
            mask: write.mask.map(|mask| self.whereabouts(mask.node)),
        }
    }

    fn leave_if(&mut self, test: Test, exit: Exit, writes: &[Write]) -> Allocation {
        self.test(test)?;
        // One write must not overwrite the value of another.
        for Value { node, .. } in writes.iter().flat_map(|write| write.values()) {
            if let State {
                register: None,
                kept: Kept::Home(home),
                ..
            } = self.states[node]
                && writes.iter().any(|write| write.slot == home)
            {
                self.spill(node)?;
            }
        }
        let writes = writes.iter().map(|&write| self.placed(write)).collect();
        let jump = self.emitter.jump_if(test);
        self.add_stub(jump, writes, exit);
        Ok(())
    }

    fn add_stub(&mut self, jump: Jump, writes: Vec<PlacedWrite>, exit: Exit) {
        match self.stubs.last_mut() {
            Some(last) if last.exit == exit && last.writes == writes => last.jumps.push(jump),
            _ => self.stubs.push(Stub {
                jumps: vec![jump],
                writes,
                exit,
            }),
        }
    }

    fn place(&mut self, operand: Operand, may_be_memory: bool) -> Allocation<Place> {
        Ok(match operand {
            Operand::Value(Value { node, kind }) => match self.whereabouts(node) {
                Place::Memory(address) if may_be_memory && kind.bytes() <= address.kind.bytes() => {
                    Place::Memory(address)
                }
                _ => Place::Register(register(kind, self.pin(node)?)),
            },
            Operand::Indexed {
                base,
                indices,
                offset,
            } => Place::Indexed {
                base: register(Kind::B64, self.pin(base.node)?),
                indices: register(indices.kind, self.pin(indices.node)?),
                offset,
            },
            Operand::Immediate8(value) => Place::Immediate8(value),
            Operand::Immediate32(value) => Place::Immediate32(value),
            Operand::Memory { base, offset } => Place::Memory(Address {
                base: register(Kind::B64, self.pin(base.node)?),
                offset,
                kind: Kind::B8,
            }),
        })
    }

    fn bank(&mut self, node: usize) -> &mut Bank {
        let [general, vectors, masks] = &mut self.banks;
        match self.program.kinds[node].expect("it has a result") {
            Kind::B8 | Kind::B32 | Kind::B64 => general,
            Kind::Xmm | Kind::Ymm | Kind::Zmm => vectors,
            Kind::Mask => masks,
        }
    }

    fn whereabouts(&mut self, node: usize) -> Place {
        let kind = self.bank(node).kind;
        match (self.states[node].register, self.states[node].kept) {
            (Some(number), _) => Place::Register(register(kind, number)),
            (_, Kept::Constant(place)) => place,
            (_, Kept::Home(slot)) => Place::Memory(self.emitter.address_of(slot)),
            (_, Kept::Spilled(place)) => {
                Place::Memory(in_context(Context::spill_offset(place), kind))
            }
            (_, Kept::Nowhere) => unreachable!("a value is kept until its last use"),
        }
    }

    fn settle(&mut self, node: usize, home: Slot) {
        self.states[node].kept = Kept::Home(home);
        self.residents.entry(home).or_default().push(node);
    }

    fn is_last_use(&self, node: usize) -> bool {
        self.uses[self.states[node].uses.end - 1] == self.position
    }

    /// Brings the value into a register.
    fn fetch(&mut self, node: usize) -> Allocation<u8> {
        if let Some(number) = self.states[node].register {
            return Ok(number);
        }
        let from = self.whereabouts(node);
        let number = self.take_register(node)?;
        let kind = self.bank(node).kind;
        self.emitter.load(kind, number, from);
        Ok(number)
    }

    /// Likewise, and keeps it there during the current node.
    fn pin(&mut self, node: usize) -> Allocation<u8> {
        self.pinned.push(node);
        self.fetch(node)
    }

    fn take_register(&mut self, node: usize) -> Allocation<u8> {
        if self.bank(node).free.is_empty() {
            let held = std::mem::take(&mut self.bank(node).held);
            let others = held.iter().filter(|other| !self.pinned.contains(other));
            let furthest = others.max_by_key(|&&other| self.uses[self.states[other].uses.start]);
            let furthest = *furthest.expect("no node has that many operands");
            self.bank(node).held = held;
            if self.states[furthest].kept == Kept::Nowhere {
                self.spill(furthest)?;
            }
            self.free_register(furthest);
        }
        let bank = self.bank(node);
        let number = bank.free.pop().expect("one has been freed");
        bank.held.push(node);
        self.states[node].register = Some(number);
        Ok(number)
    }

    fn free_register(&mut self, node: usize) {
        if let Some(number) = self.states[node].register.take() {
            let bank = self.bank(node);
            bank.held.retain(|&other| other != node);
            bank.free.push(number);
        }
    }

    fn spill(&mut self, node: usize) -> Allocation {
        let place = self.free_spill_places.pop().unwrap_or_else(|| {
            self.spill_places += 1;
            self.spill_places - 1
        });
        if place >= SPILL_PLACES {
            return Err(OutOfSpillPlaces);
        }
        let from = self.whereabouts(node);
        let kind = self.bank(node).kind;
        self.emitter
            .store(in_context(Context::spill_offset(place), kind), from);
        self.states[node].kept = Kept::Spilled(place);
        Ok(())
    }
}
