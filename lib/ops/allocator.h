#pragma once

namespace disttrain {

// Every step allocates the same tensors. This makes it find them where the last step left them.
void reuse_tensor_memory();

}  // namespace disttrain
