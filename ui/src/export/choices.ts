import { create } from "zustand";
import type { ExportOptions, Platform } from "../bridge/contract";

interface PlatformInfo {
  title: string;
  about: string;
  takes: readonly ("schedule" | "shards" | "image")[];
}

export const PLATFORMS: Record<Platform, PlatformInfo> = {
  bundle: { title: "Bundle", about: "A folder that the runner runs from anywhere.", takes: ["shards"] },
  docker: {
    title: "Docker",
    about: "An image, with a volume for the run state and a line for cron.",
    takes: ["schedule", "image"],
  },
  systemd: { title: "systemd", about: "A service and its timer, for one Linux server.", takes: ["schedule"] },
  kubernetes: {
    title: "Kubernetes",
    about: "A CronJob, or with shards an Indexed Job that keeps its state in PostgreSQL.",
    takes: ["schedule", "shards", "image"],
  },
  spark: {
    title: "Spark",
    about: "A job for spark-submit with a task for each shard. It keeps its state in PostgreSQL.",
    takes: ["shards"],
  },
};

export const USUAL_SPARK_SHARDS = 8;
const MOST_SHARD_DIGITS = 6;

export interface Choices {
  platform: Platform;
  schedule: string;
  shards: string;
  image: string;
  withData: boolean;
}

/** They outlast the dialog, as it is often closed to fix a problem. */
export const useChoices = create<Choices>(() => ({
  platform: "bundle",
  schedule: "",
  shards: "",
  image: "",
  withData: true,
}));

export const digitsOf = (text: string): string => text.replace(/\D/g, "").slice(0, MOST_SHARD_DIGITS);

export function optionsOf(choices: Choices, withTests: boolean): ExportOptions {
  const { platform, withData } = choices;
  const typed = (key: PlatformInfo["takes"][number]): string | null =>
    (PLATFORMS[platform].takes.includes(key) && choices[key].trim()) || null;
  const shards = typed("shards") ?? (platform === "spark" ? USUAL_SPARK_SHARDS : null);
  return {
    platform,
    schedule: typed("schedule"),
    shards: shards === null ? null : Number(shards),
    image: typed("image"),
    with_tests: withTests,
    without_data: !withData,
  };
}
