//! A whole outline, checked and turned into a model.

use std::sync::Arc;

use causalith_graph::{Edge, NodeId};
use causalith_sampler::{Input, Model, Node};
use rustc_hash::FxHashSet;

use crate::OutlineError;
use crate::names::Names;
use crate::parse::{self, Scope};

/// One entry of an outline.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    /// The line's number in its file, for error messages.
    pub number: usize,
    /// A node's name, or `parent->child`.
    pub key: &'a str,
    /// Its definition.
    pub text: &'a str,
}

impl<'a> Line<'a> {
    /// Lines from pairs of key and text, numbered from 1.
    pub fn numbered(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<Self> {
        (1..).zip(entries).map(|(number, (key, text))| Self { number, key, text }).collect()
    }
}

/// A valid outline.
#[derive(Clone, Debug)]
pub struct Description {
    model: Arc<Model>,
}

impl Description {
    /// Parses `lines`, in any order. With `infer_edges`, a name in an equation needs no edge line.
    pub fn parse(lines: &[Line], infer_edges: bool) -> Result<Self, OutlineError> {
        let (edge_lines, node_lines): (Vec<&Line>, Vec<&Line>) =
            lines.iter().partition(|line| line.key.contains("->"));
        if node_lines.is_empty() {
            return Err(OutlineError::Empty);
        }
        let mut names = Names::default();
        for line in &node_lines {
            names.add(line.key.trim()).map_err(|reason| line.key_error(reason))?;
        }

        let mut declared: Vec<Vec<Input>> = vec![Vec::new(); names.len()];
        let mut seen = FxHashSet::default();
        for line in edge_lines {
            let (parent, child) =
                ends(line.key, &names).map_err(|reason| line.key_error(reason))?;
            if !seen.insert((parent, child)) {
                return Err(line.key_error("this edge is defined twice"));
            }
            let input = parse::edge(line.text, parent).map_err(|fault| line.text_error(fault))?;
            declared[child as usize].push(input);
        }

        let node = |((line, inputs), id): ((&Line, Vec<Input>), NodeId)| {
            let scope = Scope::new(&names, id, inputs, infer_edges);
            parse::node(line.text, scope).map_err(|fault| line.text_error(fault))
        };
        let nodes: Vec<Node> =
            node_lines.into_iter().zip(declared).zip(0..).map(node).collect::<Result<_, _>>()?;
        let model = Model::new(nodes)
            .map_err(|cycle| OutlineError::Cycle(cycle.describe(|id| names.name(id).into())))?;
        Ok(Self { model: Arc::new(model) })
    }

    /// The model, with its nodes in outline order.
    pub fn model(&self) -> &Arc<Model> {
        &self.model
    }
}

fn ends(key: &str, names: &Names) -> Result<Edge, String> {
    match key.split("->").collect::<Vec<_>>()[..] {
        [parent, child] => Ok((names.id(parent.trim())?, names.id(child.trim())?)),
        _ => Err("an edge joins two nodes, as in A->B".into()),
    }
}
