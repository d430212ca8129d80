//! Orders and dominators of control-flow graphs, for every IR. Nothing here recurses.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

pub type Edges<N> = SmallVec<[N; 2]>;

/// The nodes reachable from `entry`, each before its successors unless the edge closes a cycle.
/// A node's first successor comes before its second where the graph allows it.
pub fn reverse_postorder<N: EntityRef>(entry: N, successors: impl Fn(N) -> Edges<N>) -> Vec<N> {
    let mut seen = SecondaryMap::<N, bool>::new();
    let mut order = Vec::new();
    let mut stack = vec![(entry, successors(entry))];
    seen[entry] = true;
    while let Some((node, remaining)) = stack.last_mut() {
        match remaining.pop() {
            Some(next) if !seen[next] => {
                seen[next] = true;
                stack.push((next, successors(next)));
            }
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// A graph's reachable part, with its dominator tree (Cooper, Harvey and Kennedy, 2001).
pub struct Dominators<N: EntityRef> {
    pub reverse_postorder: Vec<N>,
    /// The dominator tree in preorder, children in reverse postorder.
    pub preorder: Vec<N>,
    /// Reachable predecessors, in reverse postorder, once for each edge.
    pub predecessors: SecondaryMap<N, Edges<N>>,
    /// Whether every cycle has one entry.
    pub is_reducible: bool,
    rank: SecondaryMap<N, u32>,
    /// By rank: the immediate dominator's rank, and the subtree's range in `preorder`.
    parent: Vec<u32>,
    subtree: Vec<(u32, u32)>,
}

const UNREACHABLE: u32 = u32::MAX;

impl<N: EntityRef> Dominators<N> {
    pub fn new(entry: N, successors: impl Fn(N) -> Edges<N>) -> Self {
        let order = reverse_postorder(entry, &successors);
        let mut rank = SecondaryMap::with_default(UNREACHABLE);
        let mut predecessors = SecondaryMap::<N, Edges<N>>::new();
        for (index, &node) in order.iter().enumerate() {
            rank[node] = index as u32;
            for next in successors(node) {
                predecessors[next].push(node);
            }
        }

        let mut parent = vec![UNREACHABLE; order.len()];
        let preorder = order.clone();
        let subtree = Vec::new();
        parent[0] = 0;
        let mut tree = Self {
            reverse_postorder: order,
            preorder,
            predecessors,
            is_reducible: true,
            rank,
            parent,
            subtree,
        };
        // The first round sees no edge that closes a cycle, and is right if all of those lead to a
        // dominator.
        tree.refine_parents();
        tree.number_subtrees();
        let leads_up = |&node: &N| {
            let mut later = tree.predecessors[node]
                .iter()
                .filter(|&&from| tree.rank[from] > tree.rank[node]);
            later.all(|&from| tree.dominates(node, from))
        };
        tree.is_reducible = tree.reverse_postorder.iter().all(leads_up);
        if !tree.is_reducible {
            while tree.refine_parents() {}
            tree.number_subtrees();
        }
        tree
    }

    /// Says whether any changed.
    fn refine_parents(&mut self) -> bool {
        let mut passed_for = vec![0; self.parent.len()];
        let parent = &mut self.parent;
        let mut changed = false;
        for (index, &node) in self.reverse_postorder.iter().enumerate().skip(1) {
            let known = self.predecessors[node].iter().map(|&p| self.rank[p]);
            let common =
                known
                    .filter(|&p| parent[p as usize] != UNREACHABLE)
                    .reduce(|mut a, mut b| {
                        // What an earlier climb has passed lies below `a`, so a join of many paths
                        // climbs the tree only once.
                        while a != b && !(a < b && passed_for[b as usize] == index) {
                            let lower = if a > b { &mut a } else { &mut b };
                            passed_for[*lower as usize] = index;
                            *lower = parent[*lower as usize];
                        }
                        a
                    });
            let common = common.expect("a predecessor comes earlier in reverse postorder");
            changed |= std::mem::replace(&mut parent[index], common) != common;
        }
        changed
    }

    fn number_subtrees(&mut self) {
        let parent = &self.parent;
        let count = self.parent.len();
        let mut sizes = vec![1u32; count];
        for index in (1..count).rev() {
            sizes[parent[index] as usize] += sizes[index];
        }
        self.subtree = vec![(0, sizes[0]); count];
        let mut next_child = vec![1u32; count];
        for index in 1..count {
            let start = next_child[parent[index] as usize];
            next_child[parent[index] as usize] += sizes[index];
            next_child[index] = start + 1;
            self.subtree[index] = (start, start + sizes[index]);
            self.preorder[start as usize] = self.reverse_postorder[index];
        }
    }

    pub fn is_reachable(&self, node: N) -> bool {
        self.rank[node] != UNREACHABLE
    }

    /// The node's place in reverse postorder.
    pub fn rank(&self, node: N) -> u32 {
        self.rank[node]
    }

    /// The immediate dominator. The entry is its own.
    pub fn parent(&self, node: N) -> N {
        self.reverse_postorder[self.parent[self.rank[node] as usize] as usize]
    }

    /// How many nodes this one dominates, itself included.
    pub fn subtree_size(&self, node: N) -> u32 {
        let (start, end) = self.subtree[self.rank[node] as usize];
        end - start
    }

    /// Whether every path to the reachable `node` passes `dominator`.
    pub fn dominates(&self, dominator: N, node: N) -> bool {
        let place = self.subtree[self.rank[node] as usize].0;
        self.subtree
            .get(self.rank[dominator] as usize)
            .is_some_and(|&(start, end)| (start..end).contains(&place))
    }
}
