#include "formats/pt2/variable.h"

#include <algorithm>
#include <utility>

#include "formats/lowering/evaluator.h"
#include "formats/lowering/indexing.h"

namespace strop::formats::pt2 {

Variable& Variables::add(Value* value) {
  Variable& variable = variables_.emplace_back();
  variable.value_ = value;
  return variable;
}

Variable& Variables::add_view(Variable& parent, Value& value, View view) {
  // An operator such as `dropout` hands back the very tensor that it was given.
  if (&value == parent.value_) return parent;

  Variable& variable = add(&value);
  variable.base_ = parent.base_;
  variable.parent_ = &parent;
  variable.view_ = std::move(view);
  variable.version_ = parent.base_->writes_;
  return variable;
}

Value* Variables::read(Variable& variable, const Emitter& emitter) {
  const int version = variable.base_->writes_;
  if (variable.version_ != version) settle(*variable.base_, emitter);
  std::vector<Variable*> stale;
  for (Variable* view = &variable; view->version_ != version; view = view->parent_) {
    stale.push_back(view);
  }
  std::ranges::reverse(stale);
  for (Variable* view : stale) {
    view->value_ = &view->view_(emitter.term(*view->parent_->value_)).value();
    view->version_ = version;
  }
  return variable.value_;
}

void Variables::write(Variable& variable, Term contents) {
  Variable& base = *variable.base_;
  if (base.unsettled_ != &variable) settle(base, contents.emitter());
  variable.value_ = &contents.value();
  variable.version_ = ++base.writes_;
  if (&variable != &base) base.unsettled_ = &variable;
}

void Variables::settle(Variable& base, const Emitter& emitter) {
  const Variable* view = std::exchange(base.unsettled_, nullptr);
  if (view == nullptr) return;
  const Term whole = emitter.term(*base.value_);
  base.value_ = &scatter(whole, positions_in_base(*view), emitter.term(*view->value_)).value();
  base.version_ = base.writes_;
}

// Takes the same views of a tensor in which each element is its own position.
std::vector<std::int64_t> Variables::positions_in_base(const Variable& view) {
  std::vector<const Variable*> chain;
  for (const Variable* link = &view; link != view.base_; link = link->parent_)
    chain.push_back(link);
  std::ranges::reverse(chain);

  Graph scratch;
  const Emitter emitter(scratch, {});
  Term positions = positions_in(emitter, view.base_->value_->shape());
  for (const Variable* link : chain) positions = link->view_(positions);
  return Evaluator().get(positions.value(), "view").to_integers();
}

}  // namespace strop::formats::pt2
