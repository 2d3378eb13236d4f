//! Where more words are live than there is room for, as spilling takes some away.

use std::ops::Range;

use crate::amd::mir::Segment;

/// A node of a binary tree over the points.
#[derive(Clone, Copy, Default)]
struct Node {
    /// How many words were taken from all of its points at once.
    relief: i32,
    /// The most words too many at any of its points, but for the relief of the nodes above.
    excess: i32,
}

pub struct Crowding {
    /// The root is node 1, and the children of N are 2N and 2N + 1.
    nodes: Vec<Node>,
}

impl Crowding {
    /// `live` has the number of words at each point.
    pub fn new(live: impl ExactSizeIterator<Item = u32>, room: u32) -> Self {
        let width = live.len().next_power_of_two();
        let mut nodes = vec![Node::default(); 2 * width];
        for (leaf, live) in nodes[width..].iter_mut().zip(live) {
            leaf.excess = live as i32 - room as i32;
        }
        let mut this = Self { nodes };
        (1..width).rev().for_each(|node| this.update(node));
        this
    }

    pub fn is_over(&self) -> bool {
        self.nodes[1].excess <= 0
    }

    pub fn is_crowded(&self, segment: Segment) -> bool {
        self.has_excess(1, self.points(), &segment.points(), 0)
    }

    /// Takes one word away throughout `segment`.
    pub fn relieve(&mut self, segment: Segment) {
        self.relieve_below(1, self.points(), &segment.points());
    }

    fn points(&self) -> Range<usize> {
        0..self.nodes.len() / 2
    }

    fn update(&mut self, node: usize) {
        let highest = self.nodes[2 * node].excess.max(self.nodes[2 * node + 1].excess);
        self.nodes[node].excess = highest - self.nodes[node].relief;
    }

    /// `own` are the node's points, and `above` is the relief of the nodes above it.
    fn has_excess(
        &self,
        node: usize,
        own: Range<usize>,
        wanted: &Range<usize>,
        above: i32,
    ) -> bool {
        let Node { relief, excess } = self.nodes[node];
        excess > above
            && (covers(wanted, &own)
                || children(node, own, wanted)
                    .any(|(child, own)| self.has_excess(child, own, wanted, above + relief)))
    }

    fn relieve_below(&mut self, node: usize, own: Range<usize>, wanted: &Range<usize>) {
        if covers(wanted, &own) {
            self.nodes[node].relief += 1;
            self.nodes[node].excess -= 1;
        } else {
            children(node, own, wanted)
                .for_each(|(child, own)| self.relieve_below(child, own, wanted));
            self.update(node);
        }
    }
}

fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// Those that have any of the `wanted` points, each with all of its own.
fn children(
    node: usize,
    own: Range<usize>,
    wanted: &Range<usize>,
) -> impl Iterator<Item = (usize, Range<usize>)> {
    let middle = own.start.midpoint(own.end);
    let low = (wanted.start < middle).then_some((2 * node, own.start..middle));
    let high = (middle < wanted.end).then_some((2 * node + 1, middle..own.end));
    low.into_iter().chain(high)
}
