foreach(layer base hal ops graph io train)
  add_subdirectory(${layer})
endforeach()
