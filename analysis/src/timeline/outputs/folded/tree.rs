//! The distinct stacks, as a tree of interned names. Containers of one name share a node.

use foldhash::HashMap;
use std::io::{self, Write};
use std::rc::Rc;

pub type NodeId = u32;
pub type NameId = u32;

pub const ROOT: NodeId = 0;

pub struct Tree {
    names: Vec<Rc<str>>,
    name_ids: HashMap<Rc<str>, NameId>,
    children: HashMap<(NodeId, NameId), NodeId>,
    /// By node.
    self_times: Vec<u128>,
}

impl Tree {
    pub fn new() -> Self {
        let (names, name_ids, children) = Default::default();
        Self { names, name_ids, children, self_times: vec![0] }
    }

    pub fn intern(&mut self, name: &str) -> NameId {
        self.name_ids.get(name).copied().unwrap_or_else(|| {
            let (id, name) = (self.names.len() as NameId, Rc::<str>::from(name));
            self.names.push(name.clone());
            self.name_ids.insert(name, id);
            id
        })
    }

    pub fn child(&mut self, parent: NodeId, name: NameId) -> NodeId {
        *self.children.entry((parent, name)).or_insert_with(|| {
            self.self_times.push(0);
            (self.self_times.len() - 1) as NodeId
        })
    }

    pub fn add_time(&mut self, node: NodeId, time: u64) {
        self.self_times[node as usize] += u128::from(time);
    }

    /// A line for each node that has time of its own, with siblings in the order of their names.
    pub fn write(self, out: &mut impl Write) -> io::Result<()> {
        let mut edges: Vec<_> =
            self.children.into_iter().map(|((parent, name), node)| (parent, name, node)).collect();
        edges.sort_unstable_by_key(|&(parent, name, _)| (parent, &self.names[name as usize]));
        let children_of = |node: NodeId| {
            edges[edges.partition_point(|edge| edge.0 < node)..].iter().take_while(move |edge| edge.0 == node)
        };
        let (mut line, mut unvisited) = (String::new(), vec![(0, children_of(ROOT))]);
        while let Some((prefix_len, children)) = unvisited.last_mut() {
            line.truncate(*prefix_len);
            let Some(&(_, name, node)) = children.next() else {
                unvisited.pop();
                continue;
            };
            // The format has no way to quote its separator.
            line += &self.names[name as usize].replace(';', ":");
            if let self_time @ 1.. = self.self_times[node as usize] {
                writeln!(out, "{line} {self_time}")?;
            }
            line.push(';');
            unvisited.push((line.len(), children_of(node)));
        }
        Ok(())
    }
}
