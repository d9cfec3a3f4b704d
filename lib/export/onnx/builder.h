#pragma once

#include <map>
#include <memory>
#include <set>
#include <variant>

#include "config/options.h"
#include "core/range.h"

namespace onnx {
class ModelProto;
}

namespace disttrain {

// Writes an ONNX graph, a node a call. Values are known by their names.
class OnnxBuilder {
 public:
  using Name = std::string;
  using Attribute = std::variant<int64_t, float, std::string, Shape, Words>;
  using Attributes = std::vector<std::pair<std::string, Attribute>>;
  using Dimension = std::variant<int64_t, std::string>;

  // As TensorProto numbers them.
  enum class Type { f32 = 1, u8 = 2, i64 = 7, text = 8, f64 = 11, u32 = 12 };

  // The names of the outputs are set aside.
  explicit OnnxBuilder(const Words& outputs);
  ~OnnxBuilder();

  // A name that is taken gets an underscore.
  Name input(std::string name, Type type, const std::vector<Dimension>& shape);
  void output(const std::string& name, const Name& value, Type type,
              const std::vector<Dimension>& shape);

  // `type` may begin with a domain, as in "ai.onnx.ml.LabelEncoder". Returns the first output.
  Name operator()(const std::string& type, const Words& inputs, const Attributes& attributes = {},
                  int outputs = 1);
  // For the result of an operation that ONNX itself does not know, and so cannot infer.
  Name typed(const Name& value, Type type);
  Name cast(const Name& value, Type to) {
    return (*this)("Cast", {value}, {{"to", static_cast<int64_t>(to)}});
  }

  Name whole(int64_t value) { return constant(Type::i64, {}, std::as_bytes(std::span(&value, 1))); }
  Name real(float value) { return constant(Type::f32, {}, std::as_bytes(std::span(&value, 1))); }
  Name precise(double value) {
    return constant(Type::f64, {}, std::as_bytes(std::span(&value, 1)));
  }
  Name list(const Shape& values) {
    return constant(Type::i64, {std::ssize(values)}, std::as_bytes(std::span(values)));
  }
  Name text(const std::string& value) { return texts({value}, {}); }
  Name texts(const Words& values, const Shape& shape);
  Name constant(Type type, const Shape& shape, Bytes bytes);

  // The values are read when the model is written.
  Name weights(const std::string& name, const Shape& shape, std::span<const float> values);

  void note(const std::string& key, const std::string& value);

  // Whether the weights fit in the model's own file, which may not reach 2 GB.
  bool fits() const;
  // With a `data` file, whose name is `location`, the weights go there.
  void write(const File& out, const File* data, const std::string& location);

  // A line for each input and output.
  Words describe() const;

 private:
  Name claim(std::string name);

  std::unique_ptr<onnx::ModelProto> model_;
  std::set<std::string> names_;
  std::map<std::string, Name> constants_;       // by their contents
  std::vector<std::pair<int, Bytes>> weights_;  // with their places among the initializers
};

}  // namespace disttrain
