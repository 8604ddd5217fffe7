//! Cuts a source into top-level declarations and function bodies, in every branch of every `#if`.

use super::lexer::{Kind, Source, Token, closing, nesting, split};

/// Beyond this many ways through the `#if`s of one declaration, those in the middle are dropped.
const MAX_VARIANTS: usize = 64;

/// The code of a declaration, as one choice of branches gives it. Braces stand in it without their content.
pub type Variant<'a> = Vec<Token<'a>>;

pub struct Definition<'a> {
    /// What comes before the body.
    pub heads: Vec<Variant<'a>>,
    pub open: Token<'a>,
    pub close: Option<Token<'a>>,
    /// Whether the `{` is in a branch that ends before the `}`.
    pub is_split: bool,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub declarations: Vec<Variant<'a>>,
}

impl<'a> Definition<'a> {
    /// The tokens between the braces.
    pub fn body<'s>(&self, source: &'s Source<'a>) -> &'s [Token<'a>] {
        &source.tokens[self.open.index + 1..self.close.map_or(source.tokens.len(), |close| close.index)]
    }
}

pub enum Conditional {
    If { is_dead: bool },
    Else { is_last: bool },
    End,
}

impl Conditional {
    pub fn of(token: &Token<'_>) -> Option<Self> {
        let parts = token.directive_parts();
        Some(match parts.first()?.text {
            "if" | "ifdef" | "ifndef" => {
                Self::If { is_dead: matches!(&parts[1..], [only] if only.text == "0") }
            }
            "elif" | "elifdef" | "elifndef" => Self::Else { is_last: false },
            "else" => Self::Else { is_last: true },
            "endif" => Self::End,
            _ => return None,
        })
    }
}

/// The open `#if`s. Each branch starts from the state at its `#if`, and their ends are merged at the `#endif`.
struct Branches<S>(Vec<Group<S>>);

struct Group<S> {
    before: S,
    ends: Vec<S>,
    is_dead: bool,
    has_else: bool,
}

impl<S: Clone> Branches<S> {
    /// False if the directive belongs to an `#if` that was not seen.
    fn follow(&mut self, conditional: &Conditional, state: &mut S, merge: impl Fn(&mut S, S)) -> bool {
        if let &Conditional::If { is_dead } = conditional {
            self.0.push(Group { before: state.clone(), ends: Vec::new(), is_dead, has_else: false });
            return true;
        }
        let Some(mut group) = self.0.pop() else { return false };
        let ended = std::mem::replace(state, group.before.clone());
        group.ends.extend((!group.is_dead).then_some(ended));
        if let &Conditional::Else { is_last } = conditional {
            self.0.push(Group { is_dead: false, has_else: is_last, ..group });
        } else {
            let mut ends = group.ends.into_iter().chain((!group.has_else).then_some(group.before));
            ends.next().into_iter().for_each(|first| *state = first);
            ends.for_each(|other| merge(state, other));
        }
        true
    }

    fn is_dead(&self) -> bool {
        self.0.iter().any(|group| group.is_dead)
    }
}

/// The `}` of a `{`, and whether a branch ended on the way. After an `#endif`, the first branch's depth counts.
fn find_close<'a>(source: &Source<'a>, open: &Token<'_>) -> (Option<Token<'a>>, bool) {
    let (mut branches, mut depth, mut is_split) = (Branches(Vec::new()), 1isize, false);
    let mut is_in_other_branch = false;
    let rest = &source.tokens[open.index + 1..];
    for token in rest {
        if token.kind == Kind::Directive {
            if let Some(conditional) = Conditional::of(token)
                && !branches.follow(&conditional, &mut depth, |_, _| ())
            {
                (is_split, is_in_other_branch) = (true, matches!(conditional, Conditional::Else { .. }));
            }
        } else if matches!(token.text, "{" | "}") && !is_in_other_branch && !branches.is_dead() {
            depth += nesting(token);
            if depth == 0 {
                return (Some(*token), is_split);
            }
        }
    }
    // The braces are hidden in macros, or depend on conditions that go together. The layout may still tell.
    let ends_a_function = |token: &&Token<'_>| {
        token.text == "}"
            && source.indent(token) == Some("")
            && source.code_after(token).next().is_none_or(|next| next.text != ";")
    };
    (rest.iter().find(ends_a_function).copied(), true)
}

/// The parameter list of an old-style head, given that with its declarations up to a `;`.
pub fn old_style_list(tokens: &[Token<'_>]) -> Option<(usize, usize)> {
    let statements: Vec<_> = split(tokens.split_last()?.1, ";").collect();
    let first = statements.first()?;
    (1..first.len()).filter(|&at| first[at].text == "(").find_map(|open| {
        let close = closing(first, open)?;
        let names: Vec<_> = split(&first[open + 1..close], ",").collect();
        let mentions_one = |tokens: &[Token<'_>]| {
            tokens.iter().any(|token| names.iter().any(|name| name[0].text == token.text))
        };
        let is_list =
            names.iter().all(|name| matches!(name, [word] if word.is_word() && word.text != "void"));
        (is_list
            && mentions_one(&first[close + 1..])
            && statements[1..].iter().all(|later| mentions_one(later)))
        .then_some((open, close))
    })
}

#[derive(Clone)]
struct State<'a> {
    variants: Vec<Variant<'a>>,
    /// Tokens before this one are inside braces that have been dealt with.
    resume: usize,
}

impl State<'_> {
    fn merge(&mut self, other: Self) {
        self.variants.extend(other.variants);
        self.tidy();
    }

    fn tidy(&mut self) {
        let mut distinct: Vec<Variant<'_>> = Vec::new();
        for variant in self.variants.drain(..) {
            let indices = |variant: &Variant<'_>| variant.iter().map(|token| token.index).collect::<Vec<_>>();
            if !distinct
                .iter()
                .any(|other| other.len() == variant.len() && indices(other) == indices(&variant))
            {
                distinct.push(variant);
            }
        }
        if distinct.len() > MAX_VARIANTS {
            distinct.drain(MAX_VARIANTS / 2..distinct.len() - MAX_VARIANTS / 2);
        }
        self.variants = distinct;
    }
}

fn has_initializer(variant: &[Token<'_>]) -> bool {
    split(variant, "=").count() > 1
}

/// Whether a `{` after this starts a function's body, rather than a type's or an initializer.
fn is_head(variant: &[Token<'_>]) -> bool {
    let is_tag = |token: &Token<'_>| matches!(token.text, "struct" | "union" | "enum");
    let names_a_type = variant.iter().rev().take(2).any(is_tag);
    let is_typedef = variant.iter().any(|token| token.text == "typedef");
    variant.iter().any(|token| token.text == ")") && !names_a_type && !is_typedef && !has_initializer(variant)
}

impl<'a> Outline<'a> {
    pub fn of(source: &Source<'a>) -> Self {
        let (mut outline, mut branches) = (Self::default(), Branches(Vec::new()));
        let mut state = State { variants: vec![Vec::new()], resume: 0 };
        for token in &source.tokens {
            if token.kind == Kind::Directive {
                Conditional::of(token)
                    .map(|conditional| branches.follow(&conditional, &mut state, State::merge));
            } else if token.is_code() && token.index >= state.resume {
                outline.take(source, token, &mut state);
            }
        }
        outline
    }

    fn take(&mut self, source: &Source<'a>, token: &Token<'a>, state: &mut State<'a>) {
        let is_linkage = |variant: &Variant<'_>| variant.last().is_some_and(|last| last.text == "\"C\"");
        match token.text {
            "}" => state.variants = vec![Vec::new()],
            "{" if state.variants.iter().any(is_linkage) => state.variants = vec![Vec::new()],
            "{" => {
                let (close, is_split) = find_close(source, token);
                state.resume = close.map_or(source.tokens.len(), |close| close.index + 1);
                state.variants.iter_mut().for_each(drop_false_old_style_head);
                if state.variants.iter().any(|variant| is_head(variant)) {
                    let heads = std::mem::replace(&mut state.variants, vec![Vec::new()]);
                    self.definitions.push(Definition { heads, open: *token, close, is_split });
                } else {
                    state
                        .variants
                        .iter_mut()
                        .for_each(|variant| variant.extend([*token].into_iter().chain(close)));
                }
            }
            ";" => {
                for variant in &mut state.variants {
                    drop_false_old_style_head(variant);
                    self.declarations.push(variant.clone());
                    variant.push(*token);
                    if old_style_list(variant).is_none() {
                        variant.clear();
                    }
                }
                state.tidy();
            }
            _ => state.variants.iter_mut().for_each(|variant| variant.push(*token)),
        }
    }
}

/// `DECLARE(x) int x;` looks like an old-style head until something else follows it.
fn drop_false_old_style_head(variant: &mut Variant<'_>) {
    let Some(end) = variant.iter().rposition(|token| token.text == ";") else { return };
    if let Some(&last) = variant.last().filter(|last| last.text != ";") {
        let ended = [&variant[..], &[Token { text: ";", ..last }]].concat();
        if old_style_list(&ended).is_none() {
            variant.drain(..=end);
        }
    }
}
