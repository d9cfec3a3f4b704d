#include "export/onnx/builder.h"

#include <fmt/ranges.h>
#include <onnx/onnx_pb.h>

#include "core/overloaded.h"
#include "core/text.h"

namespace disttrain {
namespace {

using Dimension = OnnxBuilder::Dimension;

constexpr size_t largest_model = 2'000'000'000;

// Operations on strings came with opset 20.
void import_domain(onnx::ModelProto& model, const std::string& domain) {
  if (std::ranges::count(model.opset_import(), domain, &onnx::OperatorSetIdProto::domain) > 0)
    return;
  onnx::OperatorSetIdProto* opset = model.add_opset_import();
  opset->set_domain(domain);
  opset->set_version(domain.empty() ? 20 : domain == "ai.onnx.ml" ? 2 : 1);
}

void describe_value(onnx::ValueInfoProto& value, const std::string& name, OnnxBuilder::Type type,
                    const std::vector<Dimension>& shape) {
  value.set_name(name);
  onnx::TypeProto::Tensor* tensor = value.mutable_type()->mutable_tensor_type();
  tensor->set_elem_type(static_cast<int>(type));
  for (const Dimension& each : shape) {
    onnx::TensorShapeProto::Dimension* dimension = tensor->mutable_shape()->add_dim();
    std::visit(Overloaded{[&](int64_t size) { dimension->set_dim_value(size); },
                          [&](const std::string& word) { dimension->set_dim_param(word); }},
               each);
  }
}

void set_attribute(onnx::AttributeProto& attribute, const OnnxBuilder::Attribute& value) {
  using Kind = onnx::AttributeProto;
  attribute.set_type(std::array{Kind::INT, Kind::FLOAT, Kind::STRING, Kind::INTS, Kind::STRINGS}.at(
      value.index()));
  std::visit(Overloaded{[&](int64_t number) { attribute.set_i(number); },
                        [&](float number) { attribute.set_f(number); },
                        [&](const std::string& text) { attribute.set_s(text); },
                        [&](const Shape& numbers) {
                          attribute.mutable_ints()->Add(numbers.begin(), numbers.end());
                        },
                        [&](const Words& texts) {
                          attribute.mutable_strings()->Add(texts.begin(), texts.end());
                        }},
             value);
}

onnx::TensorProto& add_tensor(onnx::ModelProto& model, const std::string& name,
                              OnnxBuilder::Type type, const Shape& shape) {
  onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(static_cast<int>(type));
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  return tensor;
}

std::string describe_port(std::string_view side, const onnx::ValueInfoProto& value) {
  const onnx::TypeProto::Tensor& tensor = value.type().tensor_type();
  Words sizes;
  for (const auto& each : tensor.shape().dim())
    sizes.push_back(each.has_dim_value() ? std::to_string(each.dim_value()) : each.dim_param());
  return fmt::format("{:<8}{} {}[{}]", side, excerpt(value.name()),
                     lower_case(onnx::TensorProto::DataType_Name(tensor.elem_type())),
                     fmt::join(sizes, ", "));
}

}  // namespace

OnnxBuilder::OnnxBuilder(const Words& outputs)
    : model_(new onnx::ModelProto), names_(outputs.begin(), outputs.end()) {
  constexpr int ir_of_opset_20 = 9;
  model_->set_ir_version(ir_of_opset_20);
  model_->set_producer_name("disttrain");
  model_->mutable_graph()->set_name("model");
}

OnnxBuilder::~OnnxBuilder() = default;

OnnxBuilder::Name OnnxBuilder::claim(std::string name) {
  while (!names_.insert(name).second) name += '_';
  return name;
}

OnnxBuilder::Name OnnxBuilder::input(std::string name, Type type,
                                     const std::vector<Dimension>& shape) {
  name = claim(name);
  describe_value(*model_->mutable_graph()->add_input(), name, type, shape);
  return name;
}

void OnnxBuilder::output(const std::string& name, const Name& value, Type type,
                         const std::vector<Dimension>& shape) {
  (*this)("Identity", {value});
  model_->mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
  describe_value(*model_->mutable_graph()->add_output(), name, type, shape);
}

OnnxBuilder::Name OnnxBuilder::operator()(const std::string& type, const Words& inputs,
                                          const Attributes& attributes, int outputs) {
  onnx::NodeProto& node = *model_->mutable_graph()->add_node();
  const size_t dot = type.rfind('.');
  node.set_op_type(type.substr(dot + 1));
  if (dot != std::string::npos) node.set_domain(type.substr(0, dot));
  import_domain(*model_, node.domain());
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  while (node.output_size() < outputs)
    node.add_output(claim(fmt::format("/{}_{}", node.op_type(), names_.size())));
  node.set_name(node.output(0));
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    set_attribute(attribute, value);
  }
  return node.output(0);
}

OnnxBuilder::Name OnnxBuilder::typed(const Name& value, Type type) {
  describe_value(*model_->mutable_graph()->add_value_info(), value, type, {});
  return value;
}

OnnxBuilder::Name OnnxBuilder::texts(const Words& values, const Shape& shape) {
  onnx::TensorProto& tensor =
      add_tensor(*model_, claim(fmt::format("/text_{}", names_.size())), Type::text, shape);
  tensor.mutable_string_data()->Add(values.begin(), values.end());
  return tensor.name();
}

OnnxBuilder::Name OnnxBuilder::constant(Type type, const Shape& shape, Bytes bytes) {
  const std::string raw(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  Name& name = constants_[fmt::format("{} {} {}", static_cast<int>(type), shape, raw)];
  if (name.empty())
    add_tensor(*model_, name = claim(fmt::format("/constant_{}", names_.size())), type, shape)
        .set_raw_data(raw);
  return name;
}

OnnxBuilder::Name OnnxBuilder::weights(const std::string& name, const Shape& shape,
                                       std::span<const float> values) {
  weights_.emplace_back(model_->graph().initializer_size(), std::as_bytes(values));
  return add_tensor(*model_, claim(name), Type::f32, shape).name();
}

void OnnxBuilder::note(const std::string& key, const std::string& value) {
  onnx::StringStringEntryProto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

bool OnnxBuilder::fits() const {
  size_t size = model_->ByteSizeLong();
  for (const auto& [place, bytes] : weights_) size += bytes.size();
  return size < largest_model;
}

void OnnxBuilder::write(const File& out, const File* data, const std::string& location) {
  if (model_->ByteSizeLong() >= largest_model)
    throw InputError("the vocabularies pass ONNX's limit of 2 GB: export with --no-preprocessing");
  constexpr int64_t page = 4096;  // so that a runtime can map them
  for (const auto& [place, bytes] : weights_) {
    onnx::TensorProto& tensor = *model_->mutable_graph()->mutable_initializer(place);
    if (data == nullptr) {
      tensor.set_raw_data(bytes.data(), bytes.size());
      continue;
    }
    data->write(std::string(round_up(data->size(), page) - data->size(), '\0'));
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] : {std::pair{"location", location},
                                     {"offset", std::to_string(data->size())},
                                     {"length", std::to_string(bytes.size())}}) {
      onnx::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    data->write(bytes);
  }
  if (!model_->SerializeToFileDescriptor(out.descriptor().get()))
    throw_errno("cannot write {}", out.path().string());
}

Words OnnxBuilder::describe() const {
  Words lines;
  for (const auto& value : model_->graph().input()) lines.push_back(describe_port("input", value));
  for (const auto& value : model_->graph().output())
    lines.push_back(describe_port("output", value));
  return lines;
}

}  // namespace disttrain
