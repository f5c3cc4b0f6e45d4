"""The results of vLLM's and SGLang's benchmarks."""
