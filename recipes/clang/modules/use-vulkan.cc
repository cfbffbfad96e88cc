import std;
import vulkan;

std::vector<std::string> device_names() {
  vk::raii::Context context;
  vk::ApplicationInfo application("training", 1);
  vk::raii::Instance instance(context, vk::InstanceCreateInfo({}, &application));
  std::vector<std::string> names;
  for (const vk::raii::PhysicalDevice &device : vk::raii::PhysicalDevices(instance))
    names.push_back(vk::to_string(device.getProperties().deviceType));
  return names;
}
