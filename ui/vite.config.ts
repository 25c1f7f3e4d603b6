import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy admits no data: URLs.
    assetsInlineLimit: 0,
    // The bundle is read from the binary, not over a network.
    chunkSizeWarningLimit: 2000,
    reportCompressedSize: false,
  },
});
