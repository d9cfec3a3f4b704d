// Each operation's ONNX form.
#include "export/onnx/parts.h"

namespace disttrain {
namespace {

using Type = OnnxBuilder::Type;

class Translator {
 public:
  Translator(OnnxBuilder& onnx, const SavedModel& model, const OnnxFeeds& feeds)
      : onnx_(onnx), model_(model), feeds_(feeds), weights_(model.graph.parameters.size()) {}

  Name translate() {
    Words values;
    for (const Node& node : model_.graph.nodes) {
      node_ = &node;
      in_.clear();
      for (const int operand : node.operands) in_.push_back(values[operand]);
      const auto with_relu = [&](const auto& operation) {
        Name value = add(operation);
        if constexpr (requires { operation.relu; })
          return operation.relu ? onnx_("Relu", {value}) : value;
        return value;
      };
      values.push_back(std::visit(with_relu, node.operation));
    }
    return values.back();
  }

 private:
  Name weights(int index) {
    const Parameter& parameter = model_.graph.parameters[index];
    if (weights_[index].empty())
      weights_[index] = onnx_.weights(parameter.name, parameter.shape, model_.weights(index));
    return weights_[index];
  }
  const Shape& operand_shape() const { return model_.graph.nodes[node_->operands[0]].shape; }
  Name sum(const Name& x, int64_t axis) {
    return onnx_("ReduceSum", {x, onnx_.list({axis})}, {{"keepdims", 0}});
  }
  Name new_axis(const Name& x, int64_t axis) { return onnx_("Unsqueeze", {x, onnx_.list({axis})}); }

  Name add(const op::Feed& feed) const { return feeds_.values[feed.input]; }
  Name add(const op::Dropout& /*unused*/) const { return in_[0]; }
  Name add(const op::Targets& /*unused*/) const { return in_[0]; }
  Name add(const op::Relu& /*unused*/) { return onnx_("Relu", in_); }
  Name add(const op::Add& /*unused*/) { return onnx_("Add", in_); }
  Name add(const op::Concat& /*unused*/) { return onnx_("Concat", in_, {{"axis", 1}}); }
  Name add(const op::Flatten& /*unused*/) { return onnx_("Flatten", in_); }
  Name add(const op::Multiply& /*unused*/) { return onnx_("Mul", in_); }

  Name add(const op::Embedding& embedding) {
    Words fields;
    for (const int table : embedding.tables) {
      const Parameter& parameter = model_.graph.parameters[table];
      const Input& input = model_.graph.signature.inputs[parameter.input];
      const Name& ids = feeds_.values[parameter.input];
      Name rows =
          onnx_("Gather", {weights(table), ids});  // -1 takes the last row, which pooling drops
      if (input.is_bag) rows = pool(rows, ids, input.pooling);
      if (embedding.columns.size() < parameter.row_width()) {
        rows = onnx_("Slice", {rows, onnx_.list({embedding.columns.begin}),
                               onnx_.list({embedding.columns.end}), onnx_.list({1})});
      }
      fields.push_back(rows);
    }
    return onnx_("Concat", fields, {{"axis", 1}});
  }

  Name pool(const Name& rows, const Name& ids, Pooling pooling) {
    const Name present =
        new_axis(onnx_.cast(onnx_("Greater", {ids, onnx_.whole(-1)}), Type::f32), 2);
    Name total = sum(onnx_("Mul", {rows, present}), 1);
    if (pooling == Pooling::sum) return total;
    const Name count = onnx_("Max", {sum(present, 1), onnx_.real(1)});
    return onnx_("Div", {total, pooling == Pooling::mean ? count : onnx_("Sqrt", {count})});
  }

  Name add(const op::Linear& linear) {
    Words operands{in_[0], weights(linear.weight)};
    if (linear.bias >= 0) operands.push_back(weights(linear.bias));
    return onnx_("Gemm", operands, {{"transB", 1}});
  }

  Name add(const op::Bias& bias) {
    const Name values = weights(bias.bias);
    return onnx_("Add", {in_[0], node_->shape.size() == 1
                                     ? values
                                     : onnx_("Unsqueeze", {values, onnx_.list({1, 2})})});
  }

  Name add(const op::Conv& conv) {
    const auto [down, across] = conv.padding;
    return onnx_("Conv", {in_[0], weights(conv.weight)},
                 {{"strides", Shape{conv.stride, conv.stride}},
                  {"pads", Shape{down, across, down, across}},
                  {"group", conv.groups}});
  }

  Name add(const op::BatchNorm& norm) {
    const Name normed = onnx_("BatchNormalization",
                              {in_[0], weights(norm.weight), weights(norm.bias),
                               weights(norm.running_mean), weights(norm.running_var)},
                              {{"epsilon", static_cast<float>(norm.eps)}});
    return in_.size() == 1 ? normed : onnx_("Add", {normed, in_[1]});
  }

  Name add(const op::Activation& activation) {
    using enum op::Activation::Kind;
    if (activation.kind == silu) return onnx_("Mul", {in_[0], onnx_("Sigmoid", in_)});
    if (activation.kind == sigmoid) return onnx_("Sigmoid", in_);
    if (activation.kind == tanh) return onnx_("Tanh", in_);
    return onnx_(activation.kind == gelu ? "Gelu" : "LeakyRelu", in_);
  }

  Name add(const op::Pool& pool) {
    OnnxBuilder::Attributes window{{"kernel_shape", Shape(2, pool.kernel)},
                                   {"strides", Shape(2, pool.stride)},
                                   {"pads", Shape(4, pool.padding)}};
    if (!pool.takes_max) window.emplace_back("count_include_pad", 1);
    return onnx_(pool.takes_max ? "MaxPool" : "AveragePool", in_, window);
  }

  // ONNX has no adaptive pool, but along each side it is a product with a matrix of weights.
  Name add(const op::AdaptivePool& /*unused*/) {
    if (node_->shape.size() == 1) return onnx_("Flatten", {onnx_("GlobalAveragePool", in_)});
    Name x = in_[0];
    for (const int side : {2, 1}) {
      const int64_t from = operand_shape()[side];
      const int64_t to = node_->shape[side];
      std::vector<float> shares(from * to);
      for (int64_t place = 0; place < to; ++place) {
        const Range window{place * from / to, divide_up((place + 1) * from, to)};
        for (int64_t at = window.begin; at < window.end; ++at)
          shares[at * to + place] = 1 / static_cast<float>(window.size());
      }
      x = onnx_("MatMul",
                {x, onnx_.constant(Type::f32, {from, to}, std::as_bytes(std::span(shares)))});
      x = onnx_("Transpose", {x}, {{"perm", Shape{0, 1, 3, 2}}});
    }
    return x;
  }

  Name add(const op::Fold& fold) {
    const int64_t width = node_->shape[0];
    const Name fields =
        onnx_("Reshape", {in_[0], onnx_.list({0, operand_shape()[0] / width, width})});
    Name total = sum(fields, 1);
    if (!fold.pairs) return total;
    const Name twice =
        onnx_("Sub", {onnx_("Mul", {total, total}), sum(onnx_("Mul", {fields, fields}), 1)});
    return onnx_("Mul", {twice, onnx_.real(0.5)});
  }

  // Each node's sum of `x` over the sources of its edges.
  Name hear(const Name& x) {
    const Name sent = onnx_("Gather", {x, onnx_("Gather", {feeds_.edges, onnx_.whole(0)})});
    const Name targets = onnx_(
        "Expand",
        {new_axis(onnx_("Gather", {feeds_.edges, onnx_.whole(1)}), 1), onnx_("Shape", {sent})});
    return onnx_("ScatterElements",
                 {onnx_("ConstantOfShape", {onnx_("Shape", {x})}), targets, sent},
                 {{"reduction", "add"}});
  }

  Name add(const op::Aggregate& aggregate) {
    if (degrees_.empty())
      degrees_ =
          hear(new_axis(onnx_("Expand", {onnx_.real(1), onnx_("Shape", in_, {{"end", 1}})}), 1));
    if (aggregate.takes_mean)
      return onnx_("Div", {hear(in_[0]), onnx_("Max", {degrees_, onnx_.real(1)})});
    const Name root = onnx_("Sqrt", {onnx_("Add", {degrees_, onnx_.real(1)})});
    const Name scaled = onnx_("Div", {in_[0], root});
    return onnx_("Div", {onnx_("Add", {hear(scaled), scaled}), root});
  }

  OnnxBuilder& onnx_;
  const SavedModel& model_;
  const OnnxFeeds& feeds_;
  Words weights_;
  Name degrees_;
  const Node* node_ = nullptr;
  Words in_;  // the present node's operands
};

}  // namespace

Name add_network(OnnxBuilder& onnx, const SavedModel& model, const OnnxFeeds& feeds) {
  return Translator(onnx, model, feeds).translate();
}

}  // namespace disttrain
