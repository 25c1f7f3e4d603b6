import { Channel, invoke } from "@tauri-apps/api/core";
import type * as api from "./contract";

let lastJob = 0;

/** Calls a command that runs until it is done or `signal` aborts. */
export async function invokeJob<T>(command: string, args: Record<string, unknown>, signal: AbortSignal): Promise<T> {
  const job = ++lastJob;
  const cancel = (): void => void invoke("cancel", { job });
  signal.addEventListener("abort", cancel);
  try {
    return await invoke<T>(command, { job, ...args });
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

/** Everything the window can ask of the desktop shell. A dialog that is dismissed answers null. */
export const bridge = {
  catalogue: (): Promise<api.Catalogue> => invoke("catalogue"),
  refreshPreview: (draft: api.Draft, refresh: api.Refresh, signal: AbortSignal): Promise<api.Refreshed> =>
    invokeJob("refresh_preview", { draft, refresh }, signal),
  askSample: (serial: number, questions: api.Question[]): Promise<(api.Reply | null)[]> =>
    invoke("ask_sample", { serial, questions }),
  findRecords: (
    draft: api.Draft,
    serial: number,
    ports: api.PortRef[],
    onProgress: (progress: api.Progress) => void,
    signal: AbortSignal,
  ): Promise<api.Found> =>
    invokeJob("find_records", { draft, serial, ports, progress: new Channel(onProgress) }, signal),
  origins: (draft: api.Draft): Promise<api.Origins> => invoke("origins", { draft }),
  forgetAnswers: (): Promise<void> => invoke("forget_answers"),
  pin: (draft: api.Draft, step: string): Promise<void> => invoke("pin", { draft, step }),
  unpin: (draft: api.Draft, step: string | null): Promise<void> => invoke("unpin", { draft, step }),
  offerTest: (draft: api.Draft, limit: number, signal: AbortSignal): Promise<api.TestOffer> =>
    invokeJob("offer_test", { draft, limit }, signal),
  saveTest: (draft: api.Draft, test: api.NewTest, signal: AbortSignal): Promise<api.SavedTest> =>
    invokeJob("save_test", { draft, test }, signal),
  runTests: (draft: api.Draft, update: string | null, signal: AbortSignal): Promise<api.TestResult[]> =>
    invokeJob("run_tests", { draft, update }, signal),
  compareWithSaved: (
    draft: api.Draft,
    onProgress: (progress: [isNew: boolean, api.Progress]) => void,
    signal: AbortSignal,
  ): Promise<api.Impact> => invokeJob("compare_with_saved", { draft, progress: new Channel(onProgress) }, signal),
  copyText: (text: string): Promise<void> => invoke("copy_text", { text }),
  run: (
    draft: api.Draft,
    options: api.RunOptions,
    onProgress: (progress: api.Progress) => void,
    signal: AbortSignal,
  ): Promise<api.RunReport> => invokeJob("run", { draft, options, progress: new Channel(onProgress) }, signal),
  needsDryPass: (draft: api.Draft, options: api.RunOptions): Promise<boolean> =>
    invoke("needs_dry_pass", { draft, options }),
  dryPass: (
    draft: api.Draft,
    options: api.RunOptions,
    onProgress: (progress: api.Progress) => void,
    signal: AbortSignal,
  ): Promise<api.DryPass> => invokeJob("dry_pass", { draft, options, progress: new Channel(onProgress) }, signal),
  countedRecords: (
    draft: api.Draft,
    run: number,
    count: api.Count,
    skip: number,
    most: number,
  ): Promise<api.Trouble[]> => invoke("counted_records", { draft, run, count, skip, most }),
  traffic: (draft: api.Draft, run: number): Promise<api.Traffic | null> => invoke("traffic", { draft, run }),
  sandboxRequests: (): Promise<api.SandboxLog> => invoke("sandbox_requests"),
  runs: (draft: api.Draft): Promise<api.RunSummary[]> => invoke("runs", { draft }),
  shareDatasets: (draft: api.Draft): Promise<api.DatasetSummary[]> => invoke("share_datasets", { draft }),
  shareRows: (draft: api.Draft, query: api.ShareQuery): Promise<api.ShareListing[]> =>
    invoke("share_rows", { draft, query }),
  troubles: (draft: api.Draft, run: number, skip: number, most: number): Promise<api.Trouble[]> =>
    invoke("troubles", { draft, run, skip, most }),
  generateBody: (kind: api.BodyKind, fields: string[]): Promise<api.GeneratedBody> =>
    invoke("generate_body", { kind, fields }),

  testDatabase: (draft: api.Draft, connection: string): Promise<string> =>
    invoke("test_database", { draft, connection }),
  databaseNames: (draft: api.Draft, connection: string, within: string[]): Promise<[name: string, type: string][]> =>
    invoke("database_names", { draft, connection, within }),
  checkConnected: (draft: api.Draft): Promise<api.CheckReport> => invoke("check_connected", { draft }),

  setMenus: (menus: [title: string, groups: object[][]][]): Promise<void> => invoke("set_menus", { menus }),
  enableMenuItems: (enabled: Record<string, boolean>): Promise<void> => invoke("enable_menu_items", { enabled }),

  begin: (): Promise<string> => invoke("begin"),
  recentFiles: (): Promise<string[]> => invoke("recent_files"),
  openRecent: (path: string): Promise<api.Opened> => invoke("open_recent", { path }),
  onDisk: (ticket: string): Promise<api.OnDisk> => invoke("on_disk", { ticket }),
  reload: (ticket: string): Promise<api.Opened> => invoke("reload", { ticket }),
  keepUnsaved: (draft: api.Draft | null): Promise<void> => invoke("keep_unsaved", { draft }),
  leftBehind: (): Promise<api.KeptWork[]> => invoke("left_behind"),
  restoreWork: (id: string): Promise<api.Restored> => invoke("restore_work", { id }),
  discardWork: (id: string): Promise<void> => invoke("discard_work", { id }),
  reaches: (draft: api.Draft): Promise<api.Reach[]> => invoke("reaches", { draft }),
  agree: (draft: api.Draft): Promise<void> => invoke("agree", { draft }),
  copySteps: (draft: api.Draft): Promise<string[]> => invoke("copy_steps", { draft }),
  pasteSteps: (draft: api.Draft): Promise<string> => invoke("paste_steps", { draft }),

  homeFolder: (): Promise<string> => invoke("home_folder"),
  examples: (): Promise<api.BuiltInExample[]> => invoke("examples"),
  openExample: (name: string): Promise<api.Opened> => invoke("open_example", { name }),
  openArgument: (): Promise<api.Opened | null> => invoke("open_argument"),
  open: (folder: string): Promise<api.Opened | null> => invoke("open", { folder }),
  save: (draft: api.Draft, overwrite: boolean): Promise<api.OnDisk> => invoke("save", { draft, overwrite }),
  saveAs: (draft: api.Draft, name: string): Promise<api.PipelineFile | null> => invoke("save_as", { draft, name }),
  showExport: (draft: api.Draft, options: api.ExportOptions): Promise<api.Export> =>
    invoke("show_export", { draft, options }),
  export: (draft: api.Draft, options: api.ExportOptions): Promise<string | null> =>
    invoke("export", { draft, options }),
  importGraphChain: (folder: string): Promise<[api.Translated, folder: string] | null> =>
    invoke("import_graphchain", { folder }),
  exportGraphChain: (draft: api.Draft, name: string): Promise<[api.Translated, path: string] | null> =>
    invoke("export_graphchain", { draft, name }),
  choosePath: (folder: string, existing: boolean): Promise<string | null> =>
    invoke("choose_path", { folder, existing }),
  suggestSource: (path: string, folder: string): Promise<api.SuggestedSource> =>
    invoke("suggest_source", { path, folder }),

  follow: (draft: api.Draft, options: api.FollowOptions, signal: AbortSignal): Promise<api.Trail> =>
    invokeJob("follow", { draft, options }, signal),

  secrets: (draft: api.Draft): Promise<api.SecretList> => invoke("secrets", { draft }),
  removeSecret: (name: string, environment: api.Environment): Promise<void> =>
    invoke("remove_secret", { name, environment }),
  secretPlace: (name: string, environment: api.Environment): Promise<api.SecretPlace | null> =>
    invoke("secret_place", { name, environment }),
  storeSecret: (name: string, environment: api.Environment, value: string): Promise<api.SecretPlace> =>
    invoke("store_secret", { name, environment, value }),
};

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
