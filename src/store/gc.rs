//! Removes from the cache what no kept or running build reaches.
